"""No search: one edit of each site, drawn at random and all made at once."""

from textadv.attacks.search import Search


def at_random(search: Search) -> None:
    generator, drawn = search.random(), list[int]()
    for site in generator.permutation(len(search.site_positions)).tolist():
        if len(drawn) < search.max_edits and len(edits := search.at_site(site)):
            drawn.append(int(generator.choice(edits)))
    search.move_to(sorted(drawn))
