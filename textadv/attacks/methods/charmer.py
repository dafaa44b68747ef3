"""Charmer (Abad Rocamora et al. 2024): find where a space hurts most, and try every edit there."""

import numpy as np

from textadv.attacks.search import Search

_POSITIONS = 20


def charmer(search: Search, positions: int | None = None) -> None:
    every = search.candidates
    sites = search.sites_of(every)
    one_each = every[np.unique(sites, return_index=True)[1]]
    while not search.is_met and search.may_edit():
        if not len(free := one_each[~search.displaces(one_each)]):
            return
        spans = search.spans_of(free)
        margins = np.empty(len(free))
        is_space = np.array([search.text[start:end] == " " for start, end in spans])
        for chosen, test in ((is_space, ""), (~is_space, " ")):  # A space is tested by its absence.
            if chosen.any():
                logits = search.trials([spans[i] for i in np.flatnonzero(chosen)], test)
                margins[chosen] = search.goal.nearest_margins(logits)
        best = free[np.argsort(margins, kind="stable")[: positions or _POSITIONS]]
        edits = every[np.isin(sites, search.sites_of(best))]
        if not search.commit_best(edits, -search.margins(edits), -np.inf):
            return
