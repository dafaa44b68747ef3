"""Brute force: the sets of edits that the limits allow, and a search through such sets."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from textadv.attacks.search import Search
from textadv.text.pool import NO_INDICES, Indices

_SETS_AT_ONCE = 256


def one_a_site(order: Indices, sites: Indices) -> Indices:
    """Of these positions in `sites`, the first at each site, in the same order."""
    return order[np.sort(np.unique(sites[order], return_index=True)[1])]


def allowed_sets(search: Search, ids: Indices) -> Iterator[Indices]:
    """As positions in `ids`, which run from left to right. The smallest sets come first."""
    sites, costs = search.sites_of(ids), search.own_costs(ids)
    level = [NO_INDICES]
    for _ in range(search.max_edits):
        shorter, level = level, []
        for start in shorter:
            is_later = sites > (sites[start[-1]] if len(start) else -1)
            for edit in np.flatnonzero(is_later & (costs <= 1 - costs[start].sum())):
                level.append(np.append(start, edit))
                yield level[-1]
        if not level:
            return


def try_sets(search: Search, sets: Iterable[Indices], is_proof: bool = True) -> None:
    """Move to the first that meets the goal, if the limits and the checks allow one."""
    remaining = (ids[search.are_compatible(ids)] for ids in sets)
    while search.best is None and (some := list(itertools.islice(remaining, _SETS_AT_ONCE))):
        some = list(itertools.compress(some, search.may_meet(some, is_proof)))
        for ids in itertools.compress(some, search.meets(some)):
            if search.move_to(ids.tolist()) and search.is_met:
                return


def exhaust(search: Search, most: int) -> bool:
    """Try every allowed set, if there are no more than these. Returns whether it did."""
    ids, most = search.candidates, int(min(most, search.queries_left - 2 - search.max_edits))
    if len(ids) > most or len(sets := _first(allowed_sets(search, ids), most + 1)) > most:
        return False
    try_sets(search, (ids[positions] for positions in sets))
    search.mark_exhausted()
    return True


def _first(sets: Iterator[Indices], count: int) -> list[Indices]:
    return list(itertools.islice(sets, count))
