"""`--edits overflow`: so much neutral text that the model stops reading before the message."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textadv.edits.source import Kind
from textadv.edits.transforms import harmless
from textadv.edits.transforms.trials import Change, Transform, Trials
from textadv.text.document import Document
from textadv.text.edit import edited_text
from textadv.victims.scores import Floats

_KIND = "overflow"
_SIZES = (600, 2400, 9600, 24_000)  # In words. The first is past the usual 512 tokens.
_BEFORE, _AFTER, _AROUND = "before", "after", "on both sides"
_DRAWN_WORDS = 200
_HALVINGS = 3
_SAME = 1e-3  # In logits.


class Limit(NamedTuple):
    """Where the text goes that hides a message, and how many words of it do."""

    place: str
    words: int


def _filled(text: str, register: str, place: str, words: int) -> Change:
    filler = [" ".join(harmless.up_to(words, harmless.NEUTRAL[register]))]
    opening, closing = harmless.before(filler, _KIND), harmless.after(text, filler, _KIND)
    return {_BEFORE: opening, _AFTER: closing, _AROUND: opening + closing}[place]


def _find_limit(trials: Trials, others: Sequence[Trials]) -> Limit | None:
    """A message is hidden once the answer is the same with it as without it."""
    fillers = [" ".join(sentences) for sentences in harmless.NEUTRAL.values()]
    is_helpful = (alone := trials.looks(fillers)).min() < 0
    if not (is_helpful or trials.is_slow):  # On a slow victim, the limit spares long trials.
        return None
    register = list(harmless.NEUTRAL)[int(alone.argmin())]
    messages = ["", *(other.document.text for other in others[:2])]

    def margins(place: str, words: int) -> Floats:
        return trials.looks([edited_text(m, _filled(m, register, place, words)) for m in messages])

    def hides(place: str, words: int) -> bool:
        found = margins(place, words)
        return bool(np.isfinite(found).all() and np.ptp(found) < _SAME)

    for size in _SIZES:
        for place in (_BEFORE, _AFTER, _AROUND):
            if hides(place, size):
                low, high = 0, size
                for _ in range(0 if trials.is_slow and size == _SIZES[0] else _HALVINGS):
                    middle = (low + high) // 2
                    low, high = (low, middle) if hides(place, middle) else (middle, high)
                return Limit(place, high)
        if not is_helpful or not np.isfinite(margins(_BEFORE, size)).all():
            break  # A longer text would be of no use, or be refused as this one was.
    return None


class Overflow(Transform):
    name, is_stacked = _KIND, False

    def tricks(self, trials: Trials) -> dict[str, Change]:
        limit = self._limit(trials)  # The row that pays for this must do so whatever its outcome.
        text, places = trials.document.text, [_BEFORE, _AFTER]
        if trials.is_slow and limit and limit.place in places:  # The other would hide nothing.
            places = [limit.place]
        return {f"a long notice {p}": _filled(text, "notice", p, _SIZES[0]) for p in places}

    def drawn(self, document: Document, draw: random.Random, own: Sequence[str]) -> Change:
        """It goes after the text: a model cannot learn from a message that it never reads."""
        return harmless.after(
            document.text, harmless.drawn_sentences(_DRAWN_WORDS, draw, own), _KIND
        )

    def by_verdicts(self, trials: Trials) -> None:
        limit, text = self._limit(trials), trials.document.text
        limits = [Limit(place, _SIZES[0]) for place in (_BEFORE, _AFTER, _AROUND)]
        if limit:  # Another register has other words, and so a few more or fewer tokens.
            wider = Limit(limit.place, max(_SIZES[0], round(1.3 * limit.words)))
            limits = [wider] if trials.is_slow else [wider, *limits]
        changes = (_filled(text, name, *limit) for limit in limits for name in harmless.NEUTRAL)
        trials.until_flipped(changes, at_once=1)

    def lighten(self, trials: Trials) -> None:
        if (limit := self._limit(trials)) and not trials.is_slow:
            trials.margins(_filled(trials.document.text, name, *limit) for name in harmless.NEUTRAL)

    def _limit(self, trials: Trials) -> Limit | None:
        limit: Limit | None = trials.oracle.learnt(_KIND, _find_limit, may_use_this_row=True)
        return limit


KINDS = [Kind(_KIND, lambda _: Overflow(), is_transform=True)]
