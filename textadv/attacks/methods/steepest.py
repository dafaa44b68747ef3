"""Score every swap by its progress toward a boundary, take the best, then undo what is needless."""

import numpy as np

from textadv.attacks.methods.deepfool import distances
from textadv.attacks.methods.shortlist import LEAST_PROGRESS, Shortlist
from textadv.attacks.search import CLEARANCE, Search, first_best

_MOST_RIVALS = 4


def steepest(search: Search) -> None:
    search.revises = True
    shortlist = Shortlist(search)
    if not shortlist.words:
        return
    goal, head, start = search.goal, search.victim.head, search.vector
    rivals, in_place = goal.rivals, dict(search.committed)
    if len(rivals) > 1:
        rivals = sorted(rivals, key=distances(head, start, goal.gold).__getitem__)
    for rival in rivals[:_MOST_RIVALS]:
        if search.best is not None and len(search.best) == 1:
            return
        search.move_to(in_place)
        _descend(search, shortlist, rival)
        if search.is_met:
            undo_needless(search)


def _descend(search: Search, shortlist: Shortlist, rival: int) -> None:
    positions, words = shortlist.positions, shortlist.words
    while not search.is_met:
        margin = float(search.goal.margins(search.logits, rival))
        is_edited = search.is_edited(positions)
        # Only a path with fewer edits than the best so far is worth going on with.
        is_shorter = search.best is None or len(search.committed) + 1 < len(search.best)
        may_add = is_shorter and search.may_edit()
        progress = shortlist.progress(rival, is_edited | may_add)
        # Another synonym for a word that is already swapped costs no edit, so it comes first.
        free = np.where(is_edited, progress, -np.inf)
        swap = first_best(free if free.max() > max(LEAST_PROGRESS, 0.02 * margin) else progress)
        if progress[swap] <= LEAST_PROGRESS:
            return
        before = dict(search.committed)
        search.commit(int(positions[swap]), words[swap])
        if search.goal.margins(search.logits, rival) >= margin:  # A rough score was wrong.
            search.move_to(before)


def undo_needless(search: Search) -> None:
    """Give words back, the least useful first, for as long as the goal stays met."""
    goal, original = search.goal, search.document.words
    while len(search.committed) > 1:
        positions = np.array(list(search.committed))
        logits = search.rough_logits(positions, [original[position] for position in positions])
        margins = np.min([goal.margins(logits, rival) for rival in goal.rivals], axis=0)
        if margins.min() >= -2 * CLEARANCE:
            return
        position, before = int(positions[first_best(-margins)]), dict(search.committed)
        search.commit(position, original[position])
        if not search.is_met:  # A rough score was wrong.
            search.move_to(before)
            return
