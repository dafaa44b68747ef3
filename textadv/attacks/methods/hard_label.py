"""For a victim that gives only its label: find any flip, shrink it, then look for a smaller one.

A set of edits is an array of columns here: first the candidates, then a gap for each word.
A gap deletes its word. It is in no result, but brings a text to the boundary, where labels tell.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from textadv.attacks.methods.beliefs import Beliefs
from textadv.attacks.methods.enumeration import allowed_sets, one_a_site
from textadv.attacks.search import Search
from textadv.text.pool import Indices
from textadv.victims.scores import Floats

Hints = Callable[[Search, Indices], Floats]  # By candidate, how useful it seems; 1 at the most.

_ROUND = 8  # Texts that are asked about together.
_PLAIN_ROUNDS = 8  # Before gaps are tried.
_DENSITIES = (1.0, 0.8, 1.0, 0.5)
_PATIENCE = 12  # Rounds without a smaller flip, for each edit that could still be saved.
_MOST_EDITS = 400  # In one trial.
_HINT_WEIGHT = 3.0
_DRAWS = 4  # For each text of a round, since a draw may repeat an earlier one.


def hard_label(search: Search, hints: Hints | None = None, stops_at_first: bool = False) -> None:
    if not len(search.candidates) or not search.may_edit():
        return
    trials = _Trials(search, hints)
    # If every allowed set can be tried, the queries for that are kept, and a failure is certain.
    allowed = allowed_sets(search, search.candidates)
    every = list(itertools.islice(allowed, max(0, int(search.queries_left)) + 1))
    is_small = len(every) + trials.closing_queries <= search.queries_left
    trials.explore(len(every) if is_small else 0, 0 if stops_at_first else _PATIENCE)
    if search.best is not None:
        return
    for start in range(0, len(every), _ROUND):
        trials.ask(every[start : start + _ROUND])
        if search.best is not None:
            return
        if trials.was_cut_short:
            break
    if trials.was_cut_short or not is_small:
        search.give_up()
    search.mark_exhausted()


class _Trials:
    def __init__(self, search: Search, hints: Hints | None) -> None:
        self._search, self._random = search, search.random()
        candidates = search.candidates
        self._ids = np.concatenate([candidates, search.gaps()])
        self._real = len(candidates)
        _, self._sites = np.unique(search.spans_of(self._ids), axis=0, return_inverse=True)
        expected = np.zeros(len(self._ids))
        if hints:
            expected[: self._real] = _HINT_WEIGHT * hints(search, candidates)
        self._is_guided = bool(expected.any())
        self._beliefs = Beliefs(self._sites, expected)
        self._flips: dict[frozenset[int], bool] = {frozenset(): False}
        self._has_flipped = False  # With gaps or without.
        self._smallest: Indices | None = None  # Without gaps, but perhaps past the limits.
        self._kept, self.was_cut_short = 0, False
        self._costs = search.own_costs(candidates)

    @property
    def closing_queries(self) -> int:
        """What it takes to move to a flip, and to have it confirmed."""
        edits = _ROUND if self._smallest is None else len(self._smallest)
        return 2 + min(edits, self._search.max_edits)

    @property
    def _room(self) -> int:
        kept = 0 if self._search.best else self.closing_queries + self._kept
        return int(self._search.queries_left) - kept

    def explore(self, kept: int, patience: int) -> None:
        """Until `kept` queries are left, or a flip has long resisted shrinking."""
        self._kept, idle = kept, 0
        for number in itertools.count():
            best, before = self._search.best, self._smallest
            if self._room <= 0 or (best and idle >= patience * (len(best) - 1)):
                break
            known = len(self._flips)
            self.ask(self._new(self._proposals(number)))
            if len(self._flips) == known and not self.ask(self._new(self._scattered(False))):
                break
            if self._smallest is not before:
                self._shrink()
            idle = idle + 1 if self._search.best == best else 0
        self._kept, self.was_cut_short = 0, False

    def ask(self, sets: Iterable[Indices]) -> int:
        """Learn from the victim's labels for those that are new, and return their number."""
        new = {frozenset(edits.tolist()): edits for edits in map(self._compatible, sets)}
        new = {key: edits for key, edits in new.items() if key not in self._flips}
        asked = list(new.items())[: max(0, self._room)]
        self.was_cut_short |= len(asked) < len(new)
        flips = self._search.meets([self._ids[edits] for _, edits in asked])
        for (key, edits), flipped in zip(asked, flips.tolist(), strict=True):
            self._flips[key] = flipped
            self._beliefs.learn(edits, flipped)
        self._has_flipped |= bool(flips.any())
        for edits in sorted(itertools.compress(new.values(), flips), key=len):
            if edits.max() < self._real:
                self._keep(edits)
        return len(asked)

    def _keep(self, edits: Indices) -> None:
        search = self._search
        is_better = len(edits) < len(search.best) if search.best else len(edits) <= search.max_edits
        if is_better and self._costs[edits].sum() <= 1:
            search.move_to(self._ids[edits[np.argsort(-self._beliefs.effects[edits])]].tolist())
            # A judge has now looked closer.
            self._costs = search.own_costs(self._ids[: self._real])
        if self._smallest is None or len(edits) < len(self._smallest):
            self._smallest = edits

    def _compatible(self, edits: Indices) -> Indices:
        edits = edits[:_MOST_EDITS]
        return edits[self._search.are_compatible(self._ids[edits])]

    def _new(self, sets: Iterable[Indices]) -> Iterator[Indices]:
        draws = itertools.islice(sets, _DRAWS * _ROUND)
        return itertools.islice(
            (s for s in draws if frozenset(s.tolist()) not in self._flips), _ROUND
        )

    def _shrink(self) -> None:
        """Put words back: half of them at once, then a quarter, and at last one at a time."""
        parts = 2
        while (edits := self._smallest) is not None and len(edits) > 1 and self._room > 0:
            edits = edits[np.argsort(self._beliefs.effects[edits], kind="stable")]
            size, parts = len(edits), min(parts, len(edits))
            for part in np.array_split(np.arange(size), parts):
                self.ask([np.delete(edits, part)])
                if self._smallest is not None and len(self._smallest) < size:
                    parts = max(2, parts - 1)
                    break
            else:
                if parts == size:
                    return
                parts *= 2

    def _proposals(self, number: int) -> Iterator[Indices]:
        if self._has_flipped or (self._is_guided and number % 2 == 0):
            makers = itertools.cycle([self._hopeful, self._borderline])
            return (make(self._beliefs.draw(self._random)) for make in makers)
        return self._scattered(with_gaps=number >= _PLAIN_ROUNDS and number % 2 == 1)

    def _scattered(self, with_gaps: bool) -> Iterator[Indices]:
        """Many words at once, each swapped at random."""
        random = self._random
        for density in itertools.cycle(_DENSITIES):
            edits = random.permutation(self._best_by_site(random.random(self._real)))
            edits = edits[: math.ceil(density * len(edits))]
            if with_gaps:
                gaps = random.permutation(np.arange(self._real, len(self._ids)))
                edits = np.append(gaps[: int(random.uniform(0.2, 0.9) * len(gaps))], edits)
            yield edits

    def _best_by_site(self, values: Floats) -> Indices:
        """Each site's best candidate, from the best site down."""
        order = np.argsort(-values[: self._real], kind="stable")
        return one_a_site(order, self._sites)

    def _hopeful(self, effects: Floats) -> Indices:
        """The strongest set that would be an improvement."""
        best = self._search.best
        most = len(best) - 1 if best else self._search.max_edits
        edits = self._best_by_site(effects[: self._real] / (self._costs + 1 / max(1, most)))
        edits = edits[: max(1, min(most, int((effects[edits] > 0).sum())))]
        return edits[self._costs[edits].cumsum() <= 1]

    def _borderline(self, effects: Floats) -> Indices:
        """A set that is as likely to flip as not, whose label thus tells the most."""
        believed, margin = self._beliefs.effects, self._beliefs.margin
        edits = self._best_by_site(effects)
        edits = edits[effects[edits] > 0]
        if (is_enough := believed[edits].cumsum() >= margin).any():
            return edits[: int(is_enough.argmax()) + 1]
        lost = np.zeros(len(self._ids))  # By site: what a gap there would displace.
        lost[self._sites[edits]] = believed[edits]
        gaps = self._random.permutation(np.arange(self._real, len(self._ids)))
        gaps = gaps[effects[gaps] > lost[self._sites[gaps]]]
        totals = believed[edits].sum() + (believed[gaps] - lost[self._sites[gaps]]).cumsum()
        count = int((totals >= margin).argmax()) + 1 if (totals >= margin).any() else len(gaps)
        return np.append(gaps[:count], edits)
