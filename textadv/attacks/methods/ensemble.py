"""Searches of unlike kinds in turn, as in AutoAttack. Each runs only if those before have failed.

They share one probe and one budget, so a later search can only add successes.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from textadv.attacks.methods.enumeration import exhaust, one_a_site, try_sets
from textadv.attacks.methods.hard_label import hard_label
from textadv.attacks.methods.ranked import by_deleting
from textadv.attacks.methods.shortlist import CROWD
from textadv.attacks.methods.steepest import MOST_RIVALS, steepest, undo_needless
from textadv.attacks.search import Search
from textadv.text.pool import Indices
from textadv.victims.scores import Floats

_SHARE_OF_STEEPEST = 0.8  # Of a limited budget. The rest is for what may succeed in its place.
# The most sets to try them all: with a gradient, without, and if the scores do not steer.
_FEW_SETS, _SOME_SETS, _MANY_SETS = 64, 500, 5000
_DENSE_DRAWS = 16
_COMBINATIONS = _BLIND_QUERIES = 400
_TIE = 1e-9


def ensemble(search: Search) -> None:
    if not len(search.candidates) or not search.may_edit():
        return
    is_white_box = bool(search.guide_kind or search.moves_are_cheap)
    if is_white_box:
        _white_box(search)
    # A defence may turn the gradients into a false trail, or flatten the scores.
    if not is_white_box or (search.is_defended and search.best is None and not search.ran_out):
        search.start_over()
        _black_box(search)
    if search.best is not None and search.move_to(search.best) and search.is_met:
        undo_needless(search)


def _white_box(search: Search) -> None:
    with search.at_most(_SHARE_OF_STEEPEST * search.queries_left, is_required=True):
        steepest(search)
    if search.best is not None or exhaust(search, _FEW_SETS):
        return
    if search.ran_out or len(search.goal.rivals) > MOST_RIVALS:
        search.start_over()
        by_deleting(search)


def _black_box(search: Search) -> None:
    ids = search.candidates
    if len(ids) > CROWD * len(search.site_positions):  # Choosing the words first is far cheaper.
        by_deleting(search)
        if search.best is not None:
            return
        search.start_over()
    if len(ids) + _BLIND_QUERIES > search.queries_left:  # Scoring each edit may use up the rest.
        _blindly(search)
    if search.best is None:
        steepest(search)
    if search.best is not None:
        return
    search.start_over()
    progress = search.margin - search.margins(ids)  # The probe remembers these.
    if np.abs(progress).max() <= _TIE:
        search.mark_flat()
    if exhaust(search, _MANY_SETS if search.is_blind else _SOME_SETS):
        return
    # Edits may work only together, as when a blocklist matches two words of the text.
    best = _best_by_site(search, ids, progress)
    if search.is_blind or search.meets(list(_dense_sets(search, ids, progress, best))).any():
        with search.at_most(search.queries_left, is_required=False):
            try_sets(search, itertools.islice(_combinations(search, ids[best]), _COMBINATIONS))
        _blindly(search)


def _blindly(search: Search) -> None:
    if search.best is None:
        with search.at_most(min(_BLIND_QUERIES, search.queries_left / 2), is_required=False):
            hard_label(search)
    if search.best is None:
        search.start_over()


def _best_by_site(search: Search, ids: Indices, values: Floats) -> Indices:
    """The position of each site's best edit, from the best site down. Ties go to the cheapest."""
    order = np.lexsort((search.own_costs(ids), -values.round(9)))
    return one_a_site(order, search.sites_of(ids))


def _dense_sets(search: Search, ids: Indices, progress: Floats, best: Indices) -> Iterator[Indices]:
    """Every site at once, whatever the limit. If none of these flips, fewer edits seldom do."""
    random, is_harmless = search.random(), progress >= -_TIE
    draws = [_best_by_site(search, ids, random.random(len(ids))) for _ in range(_DENSE_DRAWS)]
    for number, positions in enumerate([best, best, *draws]):
        chosen = ids[positions if number % 2 else positions[is_harmless[positions]]]
        yield chosen[search.are_compatible(chosen)]


def _combinations(search: Search, ranked: Indices) -> Iterator[Indices]:
    """All sets among the best two edits, then all that use the third, and so on."""
    costs = search.own_costs(ranked)
    sets: list[list[int]] = [[]]
    for edit in range(len(ranked)):
        longer = [[*start, edit] for start in sets if len(start) < search.max_edits]
        longer = [positions for positions in longer if costs[positions].sum() <= 1]
        yield from (ranked[positions] for positions in longer if len(positions) > 1)
        sets += longer
