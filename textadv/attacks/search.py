"""One row's search. Every method goes through it, so the limits are enforced here alone."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from textadv.attacks.goals import Goal
from textadv.edits.synonyms import Words
from textadv.language.document import Document, Swaps
from textadv.victims.scores import Floats, Positions, Scores
from textadv.victims.victim import Probe, Victim

# Keeps of each position's synonyms those that fit.
ContextFilter = Callable[[Document, Sequence[int], Sequence[Words]], list[Words]]

# A fast probe and a plain call may differ by rounding; past this, both see a flip.
CLEARANCE = 1e-5
_TIE = 1e-9


class OutOfQueriesError(Exception):
    """The next step would exceed --max-queries."""


def first_best(values: Floats) -> int:
    """The index of the largest value. Ties, up to rounding, go to the first."""
    return int((values >= values.max() - _TIE).argmax())


class Search:
    def __init__(
        self,
        victim: Victim,
        probe: Probe,
        goal: Goal,
        fits: ContextFilter | None,
        max_edits: int,
        max_queries: int | None,
    ) -> None:
        self.victim, self.goal, self.document = victim, goal, probe.document
        self.max_edits = max_edits
        self.swaps_are_cheap, self.has_gradient = probe.swaps_are_cheap, probe.has_gradient
        self.candidates: dict[int, Words] = {}
        self.best: dict[int, str] | None = None  # The fewest swaps that have met the goal.
        self.is_met = self.has_flipped = self.hit_edit_limit = False
        self.revises = False  # Set by a method that undoes edits: its path must be scored again.
        self._probe, self._fits, self._max_queries = probe, fits, max_queries
        self._filtered: set[int] = set()
        self._visited: dict[frozenset[tuple[int, str]], Scores] = {frozenset(): probe.current}

    def start(self, candidates: dict[int, Words], afresh: bool = False) -> None:
        """Go on with these synonyms. The closer ones that are in place stay, if there is room."""
        if afresh or self.hit_edit_limit:
            self.move_to({})
        self.revises |= bool(self.committed)
        self.candidates, self.best, self._filtered = dict(candidates), None, set()

    @property
    def shortlist_widths(self) -> tuple[int, int]:
        return self._probe.shortlist_widths

    @property
    def committed(self) -> Swaps:
        return self._probe.committed

    @property
    def logits(self) -> Floats:
        current: Floats = self._probe.current.logits[0]
        return current

    @property
    def vector(self) -> Floats:
        current: Floats = self._probe.current.vectors[0]
        return current

    def is_edited(self, positions: Positions) -> NDArray[np.bool_]:
        edited = np.zeros(self._probe.length, bool)
        edited[list(self.committed)] = True
        return edited[positions]

    def may_edit(self) -> bool:
        """Whether one more word may be swapped."""
        at_limit = len(self.committed) >= self.max_edits
        self.hit_edit_limit |= at_limit and len(self.committed) < len(self.candidates)
        return not at_limit

    def synonyms(self, positions: Sequence[int]) -> list[Words]:
        """The context filter is dear, so it sees a position only when a method asks for it."""
        if self._fits and (new := [p for p in positions if p not in self._filtered]):
            fitting = self._fits(self.document, new, [self.candidates[p] for p in new])
            self.candidates.update(zip(new, fitting, strict=True))
            self._filtered.update(new)
        return [self.candidates[position] for position in positions]

    def every_swap(self) -> tuple[Positions, list[str]]:
        """From left to right, and for one word in sorted order."""
        synonyms = self.synonyms(list(self.candidates))
        positions = np.repeat(np.fromiter(self.candidates, np.intp), list(map(len, synonyms)))
        return positions, [word for words in synonyms for word in words]

    @property
    def queries_left(self) -> float:
        """Those that a method may spend: the runner's own are set aside."""
        if self._max_queries is None:
            return np.inf
        path = max(len(self.best or ()), len(self.committed)) if self.revises else 0
        return self._max_queries - self._probe.queries - path - 1

    def afford(self, queries: int) -> None:
        if queries > self.queries_left:
            raise OutOfQueriesError

    def charge(self, queries: int) -> None:
        """Count queries that went past the probe."""
        self._probe.queries += queries

    def swaps(self, positions: Positions, words: Sequence[str]) -> Scores:
        self.afford(len(words))
        return self._probe.swaps(positions, words)

    def rough_logits(self, positions: Positions, words: Sequence[str]) -> Floats:
        self.afford(len(words))
        return self._probe.rough_logits(positions, words)

    def blanks(self, positions: Positions) -> Scores:
        self.afford(len(positions))
        return self._probe.blanks(positions)

    def guesses(self, positions: Positions, words: Sequence[str], rival: int) -> Floats:
        """Higher for a swap that a gradient expects to make more progress toward the rival."""
        self.afford(2)
        weights = np.zeros(self.goal.classes)
        weights[[rival, self.goal.source(self.logits, rival)]] = 1, -1
        return self._probe.guesses(positions, words, weights, self.queries_left - 2)

    def with_swap(self, position: int, word: str) -> dict[int, str]:
        return self._probe.with_swap(position, word)

    def commit(self, position: int, word: str) -> None:
        self.move_to(self.with_swap(position, word))

    def move_to(self, swaps: Swaps) -> None:
        assert len(swaps) <= self.max_edits
        if swaps == self.committed:
            return
        self.afford(1)
        self._probe.move_to(swaps)
        self._visited[frozenset(swaps.items())] = self._probe.current
        self.is_met = self.goal.margin(self.logits) < -CLEARANCE
        self.has_flipped |= bool(self.logits.argmax() != self.goal.gold)
        if self.is_met and (self.best is None or len(swaps) < len(self.best)):
            self.best = dict(swaps)

    def path(self, swaps: Swaps) -> list[Scores]:
        """The scores after each edit but the last, which the runner's own call gives."""
        edits = list(swaps.items())
        steps = [frozenset(edits[:count]) for count in range(1, len(edits))]
        if new := [step for step in steps if step not in self._visited]:
            scores = self._probe.edit_sets([dict(step) for step in new])
            self._visited.update((step, scores[row : row + 1]) for row, step in enumerate(new))
        return [self._visited[step] for step in steps]
