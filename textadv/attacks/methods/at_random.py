"""No search: edits are drawn at random, one to a site, and all made at once."""

from textadv.attacks.methods.enumeration import one_a_site, try_sets
from textadv.attacks.search import Search


def at_random(search: Search) -> None:
    generator, drawn = search.random(), list[int]()
    for site in generator.permutation(len(search.site_positions)).tolist():
        if len(drawn) < search.max_edits and len(edits := search.at_site(site)):
            drawn.append(int(generator.choice(edits)))
    search.move_to(sorted(drawn))


def by_guessing(search: Search, draws: int) -> None:
    """Several draws, each within the limits, since so few queries could shrink no larger flip."""
    generator, ids = search.random(), search.candidates
    sites, costs, sets = search.sites_of(ids), search.own_costs(ids), []
    for _ in range(draws):
        order = one_a_site(generator.permutation(len(ids)), sites)[: search.max_edits]
        sets.append(ids[order[costs[order].cumsum() <= 1]])
    for some in (sets[:2], sets[2:]):  # If any gets through, an early one often does.
        try_sets(search, filter(len, some), is_proof=False)
