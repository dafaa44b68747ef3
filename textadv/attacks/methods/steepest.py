"""Score every edit by its progress toward a boundary, take the best, then undo what is needless."""

import numpy as np

from textadv.attacks.history import CLEARANCE
from textadv.attacks.methods.deepfool import distances
from textadv.attacks.methods.shortlist import LEAST_PROGRESS, Shortlist
from textadv.attacks.search import Costs, Search, first_best
from textadv.text.pool import Mask
from textadv.victims.scores import Floats

MOST_RIVALS = 4
_HOPELESS = 0.6  # Of the margin. Edits can gain from each other, but seldom that much.
_COST_OF_A_STEP = 0.02
# A step stalls if all that are left would fall short of the goal even at this multiple of its pace.
_SPEEDUP, _MOST_STALLS = 3, 2
_FINISHING = 1.5  # The last step is worth more than its share: later ones tend to gain less.
_FREE_SHARE = 0.02  # Of the margin: the least progress for which a free move comes first.


def steepest(search: Search) -> None:
    shortlist = Shortlist(search)
    if not len(shortlist.edits):
        return
    goal, in_place = search.goal, search.state
    rivals = list(goal.rivals)
    if len(rivals) > 1:
        rivals.sort(key=distances(search.head, search.vector, goal.gold).__getitem__)
    for rival in rivals[:MOST_RIVALS]:
        if search.best is not None and len(search.best) == 1:
            return
        search.move_to(in_place)
        _descend(search, shortlist, rival)
        if shortlist.may_exchange:
            with search.at_most(search.queries_left, is_required=False):
                _exchange(search, shortlist, rival)
        if search.is_met:
            undo_needless(search)
            while shortlist.is_crowded and _shortened(search, shortlist, rival):
                undo_needless(search)


def _least_useful(search: Search) -> int:
    return search.state[first_best(-search.goal.nearest_margins(search.undos(rough=True)))]


def _exchange(search: Search, shortlist: Shortlist, rival: int) -> None:
    """Out of a dead end: move the least useful edit to another word, for as long as that helps."""
    sites = search.sites_of(shortlist.edits)
    while not search.is_met and len(before := search.state) > 1:
        margin, dropped = search.margin, _least_useful(search)
        if search.undo(dropped):
            is_barred = sites == search.sites_of(np.array([dropped]))
            _descend(search, shortlist, rival, widens=False, is_barred=is_barred)
        if search.margin > margin - LEAST_PROGRESS:
            search.move_to(before)
            return


def _shortened(search: Search, shortlist: Shortlist, rival: int) -> bool:
    """Drop the least useful edit, and choose the others anew. Near the boundary a guide is good."""
    if len(before := search.state) < 2 or len(before) > len(search.best or ()):
        return False
    if search.undo(_least_useful(search)):
        _descend(search, shortlist, rival, widens=False)
    return search.is_met and len(search.state) < len(before)


def _descend(
    search: Search,
    shortlist: Shortlist,
    rival: int,
    widens: bool = True,
    is_barred: Mask | bool = False,
) -> None:
    (is_vetoed, is_misjudged), stalls = np.zeros((2, len(shortlist.edits)), bool), 0
    while not search.is_met:
        margin, before = float(search.goal.margins(search.logits, rival)), search.state
        is_free = search.displaces(shortlist.edits)
        # Only a path with fewer edits than the best so far is worth going on with.
        is_shorter = search.best is None or len(before) + 1 < len(search.best)
        may_add = is_shorter and search.may_edit()
        allowed = is_free | (may_add & search.has_room(shortlist.edits))
        allowed &= ~(is_vetoed | is_misjudged | is_barred)
        costs = search.costs(shortlist.edits)
        if costs:
            allowed &= costs.added <= costs.left
        progress = shortlist.progress(rival, allowed, widens)
        if (
            costs
            and search.moves_are_cheap
            and _most_to_gain(shortlist, progress, costs) < _HOPELESS * margin
        ):
            return
        if shortlist.may_stall:
            reach = _SPEEDUP * progress.max() * _steps_left(search, progress, costs)
            if (stalls := stalls + 1 if reach < margin else 0) == _MOST_STALLS:
                return
        if (move := _best_move(progress, is_free, margin, costs)) is None:
            return
        while move is not None and not search.commit(shortlist.edits[move]):
            is_vetoed[move], progress[move] = True, -np.inf
            move = _best_move(progress, is_free, margin, costs)
        if search.goal.margins(search.logits, rival) < margin:
            is_misjudged[:] = False
        elif move is not None:  # A rough score was wrong.
            is_misjudged[move] = True
            search.move_to(before)


def _steps_left(search: Search, progress: Floats, costs: Costs | None) -> float:
    """As many as the limits leave, and one more that changes an earlier edit."""
    steps: float = search.max_edits - len(search.state)
    if costs:
        steps = min(steps, costs.left / costs.own[first_best(progress)])
    return steps + 1


def _most_to_gain(shortlist: Shortlist, progress: Floats, costs: Costs) -> float:
    """If each site's best edit kept its progress, and they were made by gain per cost."""
    best = np.maximum.reduceat(progress, shortlist.site_starts)
    cheapest = np.minimum.reduceat(costs.added, shortlist.site_starts).clip(min=1e-9)
    order = np.argsort(-best / cheapest)
    is_affordable = cheapest[order].cumsum() - cheapest[order] <= costs.left
    return float(best[order][is_affordable].clip(min=0).sum())


def _best_move(progress: Floats, is_free: Mask, margin: float, costs: Costs | None) -> int | None:
    """Another word for one that is already edited costs no edit, so it comes first."""
    if costs:
        return _best_gain_per_cost(progress, margin, costs)
    free = np.where(is_free, progress, -np.inf)
    move = first_best(free if free.max() > max(LEAST_PROGRESS, _FREE_SHARE * margin) else progress)
    return move if progress[move] > LEAST_PROGRESS else None


def _best_gain_per_cost(progress: Floats, margin: float, costs: Costs) -> int | None:
    """The most progress for the validity that it costs. Progress past the goal is worth nothing."""
    if progress.max() <= LEAST_PROGRESS:
        return None
    finishes = progress > margin + 2 * CLEARANCE
    worth = np.where(finishes, _FINISHING * margin, progress)
    return first_best(
        np.where(
            progress > LEAST_PROGRESS, worth / (costs.added.clip(0) + _COST_OF_A_STEP), -np.inf
        )
    )


def undo_needless(search: Search) -> None:
    """Take edits back, the least useful first, for as long as the goal stays met."""
    while len(before := search.state) > 1:
        margins = search.goal.nearest_margins(search.undos(rough=True))
        while margins.min() < -2 * CLEARANCE:
            if search.undo(before[needless := first_best(-margins)]):
                break
            margins[needless] = np.inf
        else:
            return
        if not search.is_met:  # A rough score was wrong.
            search.move_to(before)
            return
