"""Probability weighted word saliency (Ren et al. 2019), without its named-entity swap."""

import numpy as np

from textadv.attacks.search import Search
from textadv.victims.scores import Floats, probabilities


def pwws(search: Search) -> None:
    positions, words = search.every_swap()
    if not words or not search.may_edit():
        return
    spots, starts = np.unique(positions, return_index=True)
    now = _standing(search, search.logits)
    saliency = now - _standing(search, search.blanks(spots).logits)
    drops = now - _standing(search, search.swaps(positions, words).logits)
    best_swaps = np.lexsort((-drops, positions))[starts]
    order = np.argsort(-probabilities(saliency) * drops[best_swaps], kind="stable")
    for swap in best_swaps[order]:
        if search.is_met or not search.may_edit():
            return
        search.commit(int(positions[swap]), words[swap])


def _standing(search: Search, logits: Floats) -> Floats:
    """The probability to bring down: the true class's, or that of all but the target."""
    goal, probs = search.goal, probabilities(logits)
    return probs[..., goal.gold] if goal.target is None else 1 - probs[..., goal.target]
