"""Which swaps to score at each step, when scoring them all is too dear."""

import numpy as np
from numpy.typing import NDArray

from textadv.attacks.search import Search
from textadv.victims.scores import Floats

LEAST_PROGRESS = 1e-4  # In logits.
_FIRST_WIDTH = 32


class Shortlist:
    def __init__(self, search: Search) -> None:
        self._search = search
        self.positions, self.words = search.every_swap()
        self._last_known: dict[int, Floats] = {}

    def progress(self, rival: int, allowed: NDArray[np.bool_]) -> Floats:
        """How far each swap would lower the margin; -inf for those that were not scored."""
        search = self._search
        margin = search.goal.margins(search.logits, rival)
        if search.swaps_are_cheap and allowed.all() and len(self.words) < search.queries_left:
            logits = search.swaps(self.positions, self.words).logits
            return margin - search.goal.margins(logits, rival)
        progress = np.full(len(self.words), -np.inf)
        waiting = np.flatnonzero(allowed)
        known = self._last_known.setdefault(rival, np.full(len(self.words), np.inf))
        width = len(waiting)
        if not search.swaps_are_cheap and len(waiting) > _FIRST_WIDTH:
            if search.has_gradient:
                guesses, width = search.guesses(self.positions, self.words, rival), _FIRST_WIDTH
            else:
                guesses, width = known, max(_FIRST_WIDTH, int(np.isinf(known[waiting]).sum()))
            waiting = waiting[np.argsort(-guesses[waiting], kind="stable")]
        while len(waiting) and progress.max() <= LEAST_PROGRESS:
            width = max(1, int(min(width, search.queries_left - 2)))
            chosen, waiting = np.sort(waiting[:width]), waiting[width:]
            words = [self.words[index] for index in chosen]
            logits = search.swaps(self.positions[chosen], words, rough=True).logits
            known[chosen] = progress[chosen] = margin - search.goal.margins(logits, rival)
            width *= 2
        return progress
