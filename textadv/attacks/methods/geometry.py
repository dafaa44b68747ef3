"""Algorithm 1 of Meng and Wattenhofer (2020)."""

import numpy as np

from textadv.attacks.methods.deepfool import deepfool
from textadv.attacks.search import Search, first_best
from textadv.victims.scores import Floats, Positions, log_odds

_ROUNDING = 8  # In units of the last place of the text vector.


def geometry(search: Search, rank_once: bool = False) -> None:
    known, words = search.victim.vocabulary, search.document.words
    candidates = np.array([p for p in search.candidates if known is None or words[p] in known])
    saliency = direction = None
    while len(candidates) and not search.is_met and search.may_edit():
        if saliency is None:
            saliency = _saliency(search, candidates)
        chosen = first_best(saliency)
        position = int(candidates[chosen])
        waiting = candidates != position
        candidates, saliency = candidates[waiting], saliency[waiting]
        (synonyms,) = search.synonyms([position])
        if not synonyms:
            continue
        vector = search.vector
        moves = search.swaps(np.full(len(synonyms), position), synonyms).vectors - vector
        direction = _direction(search) if direction is None else direction
        projections = moves @ direction
        best = first_best(projections)
        if projections[best] > _ROUNDING * np.finfo(vector.dtype).eps * np.abs(vector).max():
            search.commit(position, synonyms[best])
            saliency, direction = saliency if rank_once else None, None


def _saliency(search: Search, positions: Positions) -> Floats:
    """Ordered as the paper's P(y|X) - P(y|X with the word unknown)."""
    goal, logits = search.goal, search.blanks(positions).logits
    return -log_odds(logits, goal.gold) if goal.target is None else log_odds(logits, goal.target)


def _direction(search: Search) -> Floats:
    """Toward the nearest boundary; for a goal that lies beyond it, on in the same sense."""
    goal, head = search.goal, search.victim.head
    boundary = deepfool(head, search.vector, goal.gold, goal.rivals)
    source = goal.source(search.logits, boundary.rival)
    if source != goal.gold:
        boundary = deepfool(head, search.vector, source, [boundary.rival])
    return boundary.direction
