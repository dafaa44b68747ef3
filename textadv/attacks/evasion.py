"""The adaptive attacker, for whom only a flip that the detector does not flag is a success."""

from collections.abc import Callable

import numpy as np

from textadv.attacks.goals import Watcher
from textadv.attacks.search import CLEARANCE, Search
from textadv.language.document import Swaps

_TRIALS = 8  # Of each kind of move, shown to the detector at each step.


def evade(search: Search, method: Callable[[Search], None], watcher: Watcher) -> Swaps | None:
    """Flip with words that the detector overlooks, else with any; then lower its score."""
    search.revises = True
    search.every_swap()
    every = search.candidates
    unsuspicious = {p: tuple(filter(watcher.overlooks, words)) for p, words in every.items()}
    unsuspicious = {position: words for position, words in unsuspicious.items() if words}
    for candidates in [unsuspicious, every] if unsuspicious != every else [every]:
        search.start(candidates, afresh=True)
        method(search)
        search.candidates = every
        if search.best is not None:
            search.move_to(search.best)
            if _lower_suspicion(search, watcher):
                return dict(search.committed)
    return None


def _suspicion(search: Search, watcher: Watcher, swaps: Swaps) -> float:
    # Twice, so that the runner can still afford to ask the detector itself.
    search.afford(2 * watcher.most_queries(len(search.document.spans)) + 2)
    suspicion, queries = watcher.suspicion(search.document.edited(swaps))
    search.charge(queries)
    return suspicion


def _lower_suspicion(search: Search, watcher: Watcher) -> bool:
    """Greedy descent on the detector's own score, over moves that keep the goal met."""
    suspicion = _suspicion(search, watcher, search.committed)
    while suspicion > 0:
        moves = [search.with_swap(*move) for move in _promising_moves(search, watcher)]
        scores = [_suspicion(search, watcher, swaps) for swaps in moves]
        if not scores or min(scores) >= suspicion:
            return False
        suspicion = min(scores)
        search.move_to(moves[scores.index(suspicion)])
    return True


def _promising_moves(search: Search, watcher: Watcher) -> list[tuple[int, str]]:
    """Those that go deepest into the wrong class: with any word, a harmless one, or no new edit."""
    positions, words = search.every_swap()
    edited = list(search.committed)
    positions = np.append(positions, edited)
    words += [search.document.words[position] for position in edited]
    logits = search.swaps(positions, words).logits
    margins = np.min([search.goal.margins(logits, rival) for rival in search.goal.rivals], axis=0)
    is_edited = search.is_edited(positions)
    allowed = (margins < -2 * CLEARANCE) & (is_edited | search.may_edit())
    overlooked = np.array([watcher.overlooks(word) for word in words])
    order = np.argsort(margins, kind="stable")
    kinds = (allowed, allowed & overlooked, allowed & overlooked & is_edited)
    chosen = sorted({int(index) for kind in kinds for index in order[kind[order]][:_TRIALS]})
    return [(int(positions[index]), words[index]) for index in chosen]
