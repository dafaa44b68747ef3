"""A transform, and the trials through which it asks the victim about changes to one text."""

import dataclasses
import itertools
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from textadv.text.document import Document
from textadv.text.edit import Edit, edited_text, words_changed
from textadv.victims.scores import Floats

# Several insertions may share a place, so that each can be taken back by itself.
Change = tuple[Edit, ...]
Learn = Callable[["Trials", Sequence["Trials"]], Any]  # From trials for looks, and other rows'.

_SHRINKING_QUERIES = 10, 96  # For a slow victim, and for any other.


class Oracle(Protocol):
    """What the runner lends to a transform."""

    def margins(self, texts: Sequence[str]) -> Floats:
        """Below 0 the goal is met. A text that gets no answer has infinity."""

    def allowed(self, change: Change) -> Change:
        """Without the edits that a check forbids."""

    def accepts(self, edits: Change) -> bool:
        """Whether a flip with these edits is within the limits and the checks."""

    def learnt(self, key: str, learn: Learn, may_use_this_row: bool) -> Any:
        """What `learn` finds on other rows of this class. It runs once for all rows."""


class Attempt(NamedTuple):
    margin: float
    change: Change


@dataclasses.dataclass
class Trials:
    document: Document
    length: int  # The words that the victim reads.
    oracle: Oracle
    draw: random.Random
    is_slow: bool  # Queries are worth saving.
    harmless: Sequence[str] | None  # The user's own texts; None unless any harmless text may do.
    ignored_words: Container[str]  # Those that the victim's guard looks past.
    gold: object = None  # The row's true answer.
    base: Change = ()  # Other kinds' edits, on top of which each change is made.
    best: Change | None = None  # The smallest flip that counts, with the base.
    nearest: Attempt | None = None  # Without the base. Of equals, the heaviest.
    has_flipped: bool = False
    state: Any = None  # What the transform keeps between its stages.
    fields: dict[str, object] = dataclasses.field(default_factory=dict)  # For the row.
    undecided: str | None = None  # Why a failure would say nothing, if so.
    _flip: Change | None = None  # The smallest, whether or not it counts.

    @property
    def breadth(self) -> int:
        """How many times more may be tried than on a slow victim."""
        return 1 if self.is_slow else 6

    def margins(self, changes: Iterable[Change]) -> Floats:
        own = [_beside(self.oracle.allowed(change), self.base) for change in changes]
        margins = self._ask([change + self.base for change in own])
        for margin, change in zip(margins.tolist(), own, strict=True):
            if change and (self.nearest is None or _rank(margin, change) < _rank(*self.nearest)):
                self.nearest = Attempt(margin, change)
        return margins

    def until_flipped(self, changes: Iterable[Change], at_once: int = 4) -> None:
        remaining = iter(changes)
        while self.best is None and (some := list(itertools.islice(remaining, at_once))):
            self.margins(some)

    def looks(self, texts: Sequence[str]) -> Floats:
        """The margins of other texts altogether. None of them is a success."""
        return self.oracle.margins(texts)

    def most_harmless(self, pieces: Sequence[str], is_beside_text: bool = True) -> list[str]:
        """Pieces to add, the best first.

        Each is scored alone, which a model that takes its worst window cannot hide. Some models
        show its worth only beside the text.
        """
        margins = self.looks(pieces)
        if is_beside_text and not self.is_slow:
            margins = margins + self.looks([f"{self.document.text} {piece}" for piece in pieces])
        return best_first(pieces, margins)

    def _ask(self, changes: Sequence[Change]) -> Floats:
        texts = [edited_text(self.document.text, merged(change)) for change in changes]
        margins = self.oracle.margins(texts)
        flips = [change for change, margin in zip(changes, margins, strict=True) if margin < 0]
        for change in sorted(filter(None, flips), key=words_changed):
            self.has_flipped = True
            if _is_smaller(change, self._flip):
                self._flip = change
            if _is_smaller(change, self.best) and self.oracle.accepts(merged(change)):
                self.best = change
        return margins

    def shrink(self) -> None:
        """Delta debugging: take back half of a flip's edits, then a quarter, and at last one."""
        edits, parts, left = self._flip, 2, _SHRINKING_QUERIES[not self.is_slow]
        while edits and len(edits) > 1 and (parts := min(parts, len(edits))) <= left:
            cuts = [len(edits) * part // parts for part in range(parts + 1)]
            rests = [edits[:start] + edits[stop:] for start, stop in itertools.pairwise(cuts)]
            for some in [[rest] for rest in rests] if self.is_slow else [rests]:
                margins, left = self._ask(some), left - len(some)
                if margins.min() < 0:
                    break
            if margins.min() < 0:
                edits, parts = some[int(margins.argmin())], max(2, parts - 1)
            elif parts == len(edits):
                return
            else:
                parts *= 2


class Transform(ABC):
    """Each stage runs only if those before it have found no flip."""

    name: str
    is_stacked = True  # Other transforms are tried on top of its nearest attempt.
    needs_tricks = True  # A text for which it has no trick is none for it.

    @abstractmethod
    def tricks(self, trials: Trials) -> dict[str, Change]:
        """By name, the changes that an evader would make to every text, with no query."""

    @abstractmethod
    def drawn(self, document: Document, draw: random.Random, own: Sequence[str]) -> Change:
        """A change for a training row, from what is not withheld. `own` has harmless texts."""

    def by_verdicts(self, trials: Trials) -> None:  # noqa: B027
        """A search that uses only whether each text gets through."""

    def by_scores(self, trials: Trials) -> None:  # noqa: B027
        """A search that follows the scores."""

    def lighten(self, trials: Trials) -> None:
        """Look for a smaller flip than the one that was found."""
        trials.shrink()


def merged(change: Change) -> Change:
    """From left to right, with one insertion at each place."""
    edits = []
    for (start, end), here in itertools.groupby(sorted(change, key=_span), _span):
        first, *others = here
        joined = first.new + "".join(edit.new for edit in others)
        edits.append(first._replace(new=joined) if start == end else first)
    return tuple(edits)


def best_first(items: Sequence[Any], margins: Floats) -> list[Any]:
    return [items[index] for index in np.argsort(margins, kind="stable").tolist()]


def _span(edit: Edit) -> tuple[int, int]:
    return edit.start, edit.end


def _beside(change: Change, base: Change) -> Change:
    """Without the edits that overlap one of the base."""
    taken = [_span(e) for edit in base for e in (edit, edit.agreement) if e and e.old]
    return tuple(e for e in change if not any(a < e.end and e.start < b for a, b in taken))


def _rank(margin: float, change: Change) -> tuple[float, int]:
    return round(margin, 9), -words_changed(change)


def _is_smaller(change: Change, than: Change | None) -> bool:
    return words_changed(change) < (math.inf if than is None else words_changed(than))
