"""Where one row's search stands, and where it has been. Only the runner holds it."""

from collections.abc import Sequence

from textadv.attacks.budget import Budget
from textadv.attacks.goals import Goal
from textadv.checks.check import Check
from textadv.text.pool import State
from textadv.victims.probe import Probe
from textadv.victims.scores import Scores

# A fast probe and a plain call may differ by rounding; past this, both see a flip.
CLEARANCE = 1e-5


class SearchHistory:
    def __init__(
        self,
        probe: Probe,
        goal: Goal,
        checks: Sequence[Check],
        budget: Budget,
        only_adds: bool,
        repeats: int = 0,
    ) -> None:
        """Unless the method only adds edits, queries are kept to score its final path.

        `repeats` more are kept for a victim that answers at random.
        """
        self.probe, self.goal, self.budget, self._checks = probe, goal, budget, checks
        self.best: State | None = None  # The fewest edits that have met the goal.
        self.is_met = self.has_flipped = False
        self.is_exhausted = self.is_flat = False  # As a method has marked them.
        self._only_adds, self._repeats = only_adds, repeats
        self.visited: dict[frozenset[int], Scores] = {frozenset(): probe.current}
        self._unsuspected: set[State] = set()
        words = len(probe.document.spans)
        self._check_queries = sum(check.most_queries(words) for check in checks)

    @property
    def checks_flips(self) -> bool:
        return self._check_queries > 0

    @property
    def result(self) -> State | None:
        """What the runner should confirm."""
        if self.checks_flips:
            return self.probe.state if self.probe.state in self._unsuspected else None
        return self.best

    @property
    def nearest(self) -> State:
        """Of the states that it has stood at, the one nearest to the goal."""
        margins = {key: self.goal.margin(scores.logits[0]) for key, scores in self.visited.items()}
        return tuple(sorted(min(margins, key=margins.__getitem__)))

    def go_on(self, afresh: bool) -> None:
        """Begin another attempt. The edits that are in place stay, if there is room."""
        if afresh or self.budget.hit_edit_limit:
            self.move_to(())
        self._only_adds &= not self.probe.state
        self.best = None

    @property
    def reserved_queries(self) -> int:
        """For the runner: the steps of the final path, and the confirming call."""
        path = 0 if self._only_adds else max(len(self.best or ()), len(self.probe.state))
        return path + 1 + self._repeats

    def afford(self, queries: int) -> None:
        self.budget.afford(queries + self.reserved_queries)

    def accepts(self, state: State) -> bool:
        is_known = frozenset(state) in self.visited
        return is_known or all(check.accepts(self.probe.pool, state) for check in self._checks)

    def move_to(self, state: State) -> bool:
        """False, and no move, if a check vetoes the example."""
        probe, key = self.probe, frozenset(state)
        if key == frozenset(probe.state):
            return True
        if not self.accepts(state):
            return False
        self._only_adds &= not state or state[:-1] == probe.state
        self.afford(1)
        self.budget.afford(1 if self._only_adds else 1 + len(state))
        probe.move_to(state)
        self.visited[key], logits = probe.current, probe.current.logits[0]
        self.is_met = self.goal.margin(logits) < -CLEARANCE
        self.has_flipped |= bool(logits.argmax() != self.goal.gold)
        if self.is_met and (self.best is None or len(state) < len(self.best)):
            self.best = state
        return True

    def suspicion(self, state: State) -> float:
        # Twice, so that the runner can still afford to ask.
        self.afford(2 * self._check_queries + 2)
        suspicion = self.final_suspicion(state)
        if suspicion <= 0:
            self._unsuspected.add(state)
        return suspicion

    def final_suspicion(self, state: State) -> float:
        if not self.checks_flips:
            return 0.0
        document = self.probe.pool.edited(state)
        return max(check.suspicion(document, self.budget) for check in self._checks)

    def path(self, state: State) -> list[Scores]:
        """The scores after each edit but the last, which the confirming call gives."""
        steps = [state[:count] for count in range(1, len(state))]
        if new := [step for step in steps if frozenset(step) not in self.visited]:
            scores = self.probe.states(new)
            self.visited |= {frozenset(step): scores[n : n + 1] for n, step in enumerate(new)}
        return [self.visited[frozenset(step)] for step in steps]
