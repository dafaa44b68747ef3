"""Which moves `steepest` scores at each step, when scoring them all is too expensive."""

import itertools
import sys
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textadv.attacks.search import Search
from textadv.text.pool import NO_INDICES, Indices, Mask
from textadv.victims.scores import Floats, ranks

LEAST_PROGRESS = 1e-4  # In logits.
CROWD = 32  # From so many edits a site on.


class _Widths(NamedTuple):
    """A guess may miss the best move, so the list widens until one makes enough progress."""

    first: int
    patient: int  # Up to here, only a move that covers the `good` share of the margin is enough.
    good: float = 0.5
    most: int = sys.maxsize  # Up to here, any progress to speak of is.


_SLIGHT_SHARE = 0.01
_WIDTHS = {  # By the kind of guide.
    None: _Widths(16, 64),
    "gradient": _Widths(4, 16),
    "step": _Widths(12, 12),
    "swap": _Widths(1, 1),
    "patching": _Widths(4, 4),
}
_CROWDED = _Widths(8, 16)
_PATCHED_AMONG_MANY, _PATCHED_FIRST = _Widths(4, 8), _Widths(4, 8, 0.04)
_MOST_PATCHED, _MOST_PATCHED_NEARBY = 8, 32
_MOST_BEFORE_EXCHANGE = 128  # More seldom help as much as an edit of another word does.
_NEARBY = 1.5  # In logits. From here, even a move that the guide overlooks may be enough.
_LONG_TEXT = 64  # In tokens.
_MANY_MOVES = 100  # A short text's patches then cover only some.
_FEW_EDITS = 10
# A transformer's guess takes as long as scoring so many moves: of a short text, and of a long one.
_MOVES_A_GUESS = 14, 6


class Shortlist:
    def __init__(self, search: Search) -> None:
        self._search = search
        self.edits = search.candidates
        self._last_scored: dict[int, Floats] = {}
        # Each score of a transformer is a pass over the whole text, and so worth saving.
        is_transformer = search.guide_kind in ("gradient", "patching")
        self._is_frugal = is_transformer and search.trusts_guide
        self._is_long = self._is_frugal and len(search.words) >= _LONG_TEXT
        self._is_short_with_many = not self._is_long and len(self.edits) > _MANY_MOVES
        # Among many moves a good one may yet come, and a short text's steps cost little.
        self.may_stall = self._is_frugal and not self._is_short_with_many
        # Under a tight limit, it matters most which words are edited.
        is_tight = search.max_edits <= _FEW_EDITS and not search.costs(NO_INDICES)
        self.may_exchange = (
            is_transformer and is_tight and self._is_short_with_many and not search.is_defended
        )

    @cached_property
    def site_starts(self) -> Indices:
        return np.flatnonzero(np.diff(self._search.sites_of(self.edits), prepend=-1))

    @cached_property
    def is_crowded(self) -> bool:
        """A guide must choose among many edits of each word, as it must among misspellings."""
        search = self._search
        if search.moves_are_cheap or not search.guide_kind:
            return False
        return len(self.edits) > CROWD * len(self.site_starts)

    def progress(self, rival: int, allowed: Mask, widens: bool = True) -> Floats:
        """How far each edit would lower the margin; -inf for those that were not scored."""
        search, edits = self._search, self.edits
        margin = float(search.goal.margins(search.logits, rival))
        if search.moves_are_cheap and allowed.all() and len(edits) < search.queries_left:
            return margin - search.goal.margins(search.rough_moves(edits), rival)
        progress = np.full(len(edits), -np.inf)
        last = self._last_scored.setdefault(rival, np.full(len(edits), np.nan))
        queue, width = self._queue(rival, np.flatnonzero(allowed), last)
        waiting, scored, widths = iter(queue), 0, self._widths()
        if self._is_frugal:  # A check is cheaper than a score.
            waiting = (move for move in queue if search.would_accept(edits[move]))
        while scored < widths.most:
            width = max(1, int(min(width, search.queries_left - 2)))
            if not len(chosen := np.sort(np.fromiter(itertools.islice(waiting, width), np.intp))):
                break
            logits = search.rough_moves(edits[chosen])
            last[chosen] = progress[chosen] = margin - search.goal.margins(logits, rival)
            width = scored = scored + len(chosen)
            is_patient = scored < widths.patient and search.queries_left > 2 * widths.patient
            enough = max(LEAST_PROGRESS, (widths.good if is_patient else _SLIGHT_SHARE) * margin)
            if progress.max() > enough or not (widens or is_patient):
                break
        return progress

    def _widths(self) -> _Widths:
        search, kind = self._search, self._search.guide_kind
        if self._is_frugal and kind == "patching":
            widths = self._patched_widths()
            return widths._replace(most=_MOST_BEFORE_EXCHANGE) if self.may_exchange else widths
        if kind == "swap" and search.costs(NO_INDICES):  # The best may cost too much.
            kind = "step"
        return _CROWDED if self.is_crowded else _WIDTHS[kind]

    def _patched_widths(self) -> _Widths:
        """Patching seldom overlooks a good move, but for the first edit of a text that is sure."""
        search = self._search
        if not self._is_long and self.is_crowded:
            return _PATCHED_AMONG_MANY
        if not self._is_long and not search.state:
            return _PATCHED_FIRST
        is_unlimited = not search.costs(NO_INDICES) and search.max_edits > _FEW_EDITS
        if self._is_short_with_many or is_unlimited:  # Any way on may lead to the goal.
            return _WIDTHS["patching"]
        most = _MOST_PATCHED_NEARBY if search.margin < _NEARBY else _MOST_PATCHED
        return _WIDTHS["patching"]._replace(most=most)

    def _queue(self, rival: int, moves: Indices, last: Floats) -> tuple[Indices, int]:
        """The moves in the order to try them, and how many to try at first."""
        search, earlier, width = self._search, last[moves], self._widths().first
        few = _MOVES_A_GUESS[self._is_long] if self._is_frugal else width
        if search.moves_are_cheap or len(moves) <= few:
            return moves, len(moves)
        if not search.guide_kind:  # Score each once; after that, earlier scores are the guide.
            order = np.argsort(-np.nan_to_num(earlier, nan=np.inf), kind="stable")
            return moves[order], max(width, int(np.isnan(earlier).sum()))
        # In turn: the guide's next best guess, and the next best of the earlier real scores.
        if self.is_crowded:
            by_guide = ranks(search.guesses(self.edits[moves], rival))
        else:
            by_guide = ranks(search.guesses(self.edits, rival)[moves])
        by_earlier = np.where(earlier > 0, ranks(np.nan_to_num(earlier)), len(moves))
        order = np.argsort(np.minimum(by_guide, by_earlier), kind="stable")
        return moves[order], self._widths().first  # Only now is it known whether it can patch.
