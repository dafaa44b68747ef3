"""What every victim offers, and the plain probe, which needs no more than that."""

import bisect
import copy
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar

import numpy as np

from textadv.text.document import Document
from textadv.text.edit import edited_spans, edited_text
from textadv.text.pool import Indices, Pool, State
from textadv.text.words import Span
from textadv.victims.batching import Batcher
from textadv.victims.classes import ClassNames
from textadv.victims.decision import Decision
from textadv.victims.memory import Memory
from textadv.victims.probe import Meter, Probe
from textadv.victims.scores import LEAST_PROBABILITY, NO_CLASS, Floats, LinearHead, Scores

Item = TypeVar("Item")

_SPARE_WORDS = 200
_CHARACTERS_AT_ONCE = 8_000_000  # Of candidate texts, so that memory stays linear in the text.


class Victim(ABC):
    name: str  # Identifies the weights, as in `cnn@3f2a91c0`.
    title = "the model"  # What reports call it. Like the name, it does not depend on a path.
    head: LinearHead
    vocabulary: Container[str] | None = None
    device_name = "auto"  # Where it runs, and where other models of the run should.
    on_gpu = False  # One that several threads may use at once.
    is_random = False  # It has given one text two answers.
    only_first_wins = False  # Every answer so far could be one whose scores were sorted.
    may_be_sorted = False  # That was so at start-up. A row's status rests on this alone.
    is_multi_label = False  # Each logit is one label's own.
    decision = own_decision = Decision()  # The second is how it decides unless it is told.
    gives_names = False  # Its one "logit" is the number of its class.
    is_label_only = False  # It has no scores to steer by: it gives names, or only 0 and 1.
    may_abstain = False  # An answer may be no class.
    is_black_box = False  # It gives no gradient.
    is_remote = False  # What answers may change during a run.
    has_bounds = False  # Its probe can bound its scores.
    audited_words = 2000  # Of text, for a standard audit: fewer for a kind that is slow.
    rows_at_once = 1  # More for a victim that is mostly waited for.
    default_queries: int | None = None  # A row's limit, if queries may cost money.
    tolerance = 0.02  # Two batches of a model in half precision give probabilities so far apart.
    is_defended = False  # A defence stands in front of it, which its gradients know nothing of.
    ignored_words: Container[str] = ()  # Those that the defence looks past.
    origin: Any = None  # The loader's arguments, from which a worker loads the same model.

    def __init__(self, classes: ClassNames, batch_size: int) -> None:
        self.classes = classes
        self.settings: dict[str, object] = {}  # What else a signature must say.
        self.score_encoded: Batcher[Any] = Batcher(self.run, batch_size)

    @abstractmethod
    def encode(self, documents: Sequence[Document]) -> list[Any]:
        """Each document as the model takes it: sized, and hashable."""

    @abstractmethod
    def encode_blanked(self, document: Document, spans: Sequence[Span]) -> list[Any]:
        """The document with each of these unknown, or deleted if the model has no such word."""

    @abstractmethod
    def run(self, batch: Sequence[Any]) -> Scores:
        """One plain model call."""

    @property
    def is_slow(self) -> bool:
        """Whether each query takes long enough, or costs enough, to be worth saving."""
        return self.audited_words <= Victim.audited_words

    def set_batch_size(self, size: int) -> None:
        self.score_encoded.size = size

    def visible_words(self, document: Document) -> int:
        return len(document.spans)

    def skips_start(self, document: Document) -> bool:
        """Whether the text is too long, and is cut on the left."""
        return False

    def score(self, documents: Sequence[Document]) -> Scores:
        return self.score_encoded(self.encode(documents))

    def score_afresh(self, documents: Sequence[Document]) -> Scores:
        """Never from memory."""
        return self.score(documents)

    def screen(self, documents: Sequence[Document]) -> Scores:
        """Scores that may come faster, and whose margins may be off by `rough_error`."""
        return self.score(documents)

    @functools.cached_property
    def rough_error(self) -> float:
        return 0.0

    @functools.cached_property
    def tie(self) -> float:
        """Within this margin `score` may disagree with `score_afresh`, and confirms no flip."""
        return math.inf

    def winners(self, logits: Floats) -> Indices:
        """For each text its class, or NO_CLASS."""
        if self.gives_names:
            return logits[:, 0].astype(np.intp)
        is_none = self.may_abstain & (logits.max(1) <= math.log(2 * LEAST_PROBABILITY))
        return np.where(is_none, NO_CLASS, (logits + self.decision.shift(logits)).argmax(1))

    def usage(self) -> str | None:
        """What it has cost so far, if that is worth a note."""
        return None

    def compare(self, earlier: Scores, again: Scores) -> None:  # noqa: B027
        """Two answers to one text, for a victim that could be random."""

    def is_proved_against_padding(self, document: Document) -> bool | None:
        """Whether it is caught with any text before and after it. None if it cannot be known."""
        return None

    def bare(self) -> "Victim":
        """The same model with no defence around it, to be given another decision."""
        return copy.copy(self)

    def sole_winner(self) -> str | None:
        return self.classes[0] if self.only_first_wins else None

    def probe(self, pool: Pool, meter: Meter) -> Probe:
        return PlainProbe(self, pool, meter)


class TextVictim(Victim):
    """One that takes whole strings. The halves of a pair are joined by a space."""

    def encode(self, documents: Sequence[Document]) -> list[str]:
        halves = ((document.before, document.text, document.after) for document in documents)
        return [" ".join(half for half in pair if half is not None) for pair in halves]

    def encode_blanked(self, document: Document, spans: Sequence[Span]) -> list[str]:
        return self.encode(list(map(document.without, spans)))

    def visible_characters(self, text: str) -> int:
        return len(text)

    def visible_words(self, document: Document) -> int:
        before = 0 if document.before is None else len(document.before) + 1
        return words_within(document, self.visible_characters(*self.encode([document])) - before)


def words_within(document: Document, characters: int) -> int:
    return bisect.bisect_right(document.spans, characters, key=lambda span: span[1])


class PlainProbe(Probe):
    """Runs the model again on each candidate, and never twice on one. It serves any victim."""

    def __init__(self, victim: Victim, pool: Pool, meter: Meter) -> None:
        super().__init__(pool, meter)
        self._victim, spans = victim, self.document.spans
        self.length = victim.visible_words(self.document)
        # Shorter words let the model read a little further; what lies far beyond is never read.
        far = 2 * self.length + _SPARE_WORDS
        self._reach = spans[far][0] if far < len(spans) else len(self.document.text)
        self._seen = Memory()  # By the encoded text's hash.
        self.current = self._score([self.document], victim.encode)

    def _score(
        self,
        items: Sequence[Item],
        encode: Callable[[Sequence[Item]], list[Any]],
    ) -> Scores:
        parts = []
        size = max(1, _CHARACTERS_AT_ONCE // (1 + self._reach))
        for start in range(0, len(items), size):
            texts = encode(items[start : start + size])
            parts.append(self._remembered(texts, self._victim.score_encoded, self._seen))
        return Scores.joined(parts)

    def _remembered(
        self, texts: Sequence[Any], run: Callable[[Sequence[Any]], Scores], seen: Memory
    ) -> Scores:
        seen.make_room()
        keys = list(map(hash, texts))
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in seen}:
            self.meter.spend(len(new))
            seen.add(list(new), run(list(new.values())))
        return seen[keys]

    def _edited(self, state: State) -> Document:
        edits = self.pool.edits(state)
        near = self.document.text[: self._reach + sum([len(edit.old) for edit in edits])]
        return self.document.with_text(edited_text(near, edits))

    def _encoded(self, states: Sequence[State]) -> list[Any]:
        return self._victim.encode(list(map(self._edited, states)))

    def states(self, states: Sequence[State]) -> Scores:
        return self._score(states, self._encoded)

    def blanks(self, positions: Indices) -> Floats:
        edited, words = self._edited(self.state), self.document.spans
        spans = edited_spans([words[p] for p in positions.tolist()], self.pool.edits(self.state))
        return self._score(spans, lambda some: self._victim.encode_blanked(edited, some)).logits

    def move_to(self, state: State) -> None:
        self.current, self.state = self.states([state]), state
