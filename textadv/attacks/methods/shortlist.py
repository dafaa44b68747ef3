"""Which swaps to score at each step, when scoring them all is too dear."""

import numpy as np
from numpy.typing import NDArray

from textadv.attacks.search import Search
from textadv.victims.scores import Floats, Positions, ranks

LEAST_PROGRESS = 1e-4  # In logits.
# A guess may miss the best swap, so the list widens until one covers this share of the margin,
# or the probe's wider width is reached. With no progress to speak of, it widens to the end.
_GOOD_SHARE = 0.5
_SLIGHT_SHARE = 0.01


class Shortlist:
    def __init__(self, search: Search) -> None:
        self._search = search
        self.positions, self.words = search.every_swap()
        self._last_scored: dict[int, Floats] = {}

    def progress(self, rival: int, allowed: NDArray[np.bool_]) -> Floats:
        """How far each swap would lower the margin; -inf for those that were not scored."""
        search = self._search
        margin = float(search.goal.margins(search.logits, rival))
        if search.swaps_are_cheap and allowed.all() and len(self.words) < search.queries_left:
            logits = search.rough_logits(self.positions, self.words)
            return margin - search.goal.margins(logits, rival)
        progress = np.full(len(self.words), -np.inf)
        last = self._last_scored.setdefault(rival, np.full(len(self.words), np.nan))
        waiting, width = self._queue(rival, np.flatnonzero(allowed), last)
        scored, (_, patience) = 0, search.shortlist_widths
        while scored < len(waiting):
            width = max(1, int(min(width, search.queries_left - 2)))
            chosen = np.sort(waiting[scored : scored + width])
            words = [self.words[index] for index in chosen]
            logits = search.rough_logits(self.positions[chosen], words)
            last[chosen] = progress[chosen] = margin - search.goal.margins(logits, rival)
            scored, best = scored + width, progress.max()
            width = scored
            is_patient = scored < patience and search.queries_left > 2 * patience
            if best > max(LEAST_PROGRESS, (_GOOD_SHARE if is_patient else _SLIGHT_SHARE) * margin):
                break
        return progress

    def _queue(self, rival: int, swaps: Positions, last: Floats) -> tuple[Positions, int]:
        """The swaps in the order to try them, and how many to try at first."""
        search, earlier = self._search, last[swaps]
        width, _ = search.shortlist_widths
        if search.swaps_are_cheap or len(swaps) <= width:
            return swaps, len(swaps)
        if not search.has_gradient:  # Score each once; after that, earlier scores are the guide.
            order = np.argsort(-np.nan_to_num(earlier, nan=np.inf), kind="stable")
            return swaps[order], max(width, int(np.isnan(earlier).sum()))
        # In turn: the gradient's next best guess, and the next best of the earlier real scores.
        by_gradient = ranks(search.guesses(self.positions, self.words, rival)[swaps])
        by_earlier = np.where(earlier > 0, ranks(np.nan_to_num(earlier)), len(swaps))
        return swaps[np.argsort(np.minimum(by_gradient, by_earlier), kind="stable")], width
