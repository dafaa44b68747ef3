"""One row's word search. A method proposes and this confirms, so none can claim a false success."""

import contextlib
import itertools
from collections.abc import Iterable

import numpy as np

from textadv.attacks import results
from textadv.attacks.budget import Budget, OutOfQueriesError
from textadv.attacks.candidates import Candidates
from textadv.attacks.history import SearchHistory
from textadv.attacks.method import ENSEMBLE, RANDOM
from textadv.attacks.methods.at_random import at_random, by_guessing
from textadv.attacks.methods.hard_label import hard_label
from textadv.attacks.methods.steepest import steepest
from textadv.attacks.objectives import Objective
from textadv.attacks.plan import Plan
from textadv.attacks.proofs.prover import Prover
from textadv.attacks.search import Search
from textadv.io.records import Row
from textadv.text.edit import Edit
from textadv.text.pool import NO_INDICES, Proposals, State
from textadv.victims.scores import Scores, probabilities

_NEARLY = 0.1  # Of the original's margin.
_VERDICT_QUERIES, _GUESSES = 64, 6  # Of the evader who sees no scores. On a slow victim it guesses.
_NATURAL_QUERIES = 40, 2000  # For a more natural flip: on a slow victim, and on any other.
_DOUBTFUL_SHARE, _NATURAL_SHARE = 0.4, 0.3  # Of the judge's allowance.


class WordAttack:
    def __init__(self, plan: Plan, objective: Objective, budget: Budget) -> None:
        self._plan, self._objective, self._budget = plan, objective, budget
        self._victim, self._probe = plan.victim, objective.probe
        self._candidates = Candidates(self._probe.pool, plan.checks)
        self._history, self._search = self._new_search(plan.method.only_adds)

    def _new_search(self, only_adds: bool) -> tuple[SearchHistory, Search]:
        plan, objective = self._plan, self._objective
        repeats = 2 * results.REPEATS if self._victim.is_random else 0
        history = SearchHistory(
            self._probe, objective.goal, plan.checks, self._budget, only_adds, repeats
        )
        known = objective.head, self._victim.vocabulary, plan.seed, plan.is_thorough
        return history, Search(self._candidates, history, *known)

    def run(self) -> Row:
        history, objective = self._history, self._objective
        with contextlib.suppress(OutOfQueriesError):
            self._search_tiers()
            self._search_narrowly()
        history.goal = objective.goal
        if not self._plan.method.proves or self._victim.is_random:
            return self._outcome()
        prover = Prover(self._search, self._candidates, history, self._plan.options.max_nodes)
        prover.prove()
        outcome = self._outcome()
        is_unanswered = objective.no_class or self._budget.refused
        if self._victim.is_random or is_unanswered or self._looks_sorted():
            return outcome  # Its answers are no ground for a proof.
        return _certified(outcome, prover)

    @property
    def nearest(self) -> tuple[list[Edit], Scores]:
        """The edits that came nearest to the goal, and their mapped scores."""
        state = self._history.nearest
        return self._probe.pool.edits(state), self._history.visited[frozenset(state)]

    def access(self) -> Row:
        """After a success: would one random draw have done, or a short search by verdicts?"""
        spent = self._budget.queries
        if self._plan.method.name == RANDOM:
            return results.access("none", 0, ["random edits"])
        blind = "verdicts" if self._victim.is_label_only else "scores"
        with self._budget.at_most(self._budget.queries_left, is_required=False):
            self._probe.move_to(())
            history, search = self._new_search(only_adds=False)
            at_random(search)
            if history.result:
                return results.access("none", 0, ["random edits"])
            if blind == "scores":
                search.start_over()
                before = self._budget.queries
                with search.at_most(_VERDICT_QUERIES, is_required=False):
                    if self._victim.is_slow:
                        by_guessing(search, _GUESSES)
                    else:
                        hard_label(search, stops_at_first=True)
                if history.result:
                    return results.access("verdicts", self._budget.queries - before)
        return results.access(blind, spent)

    def _search_tiers(self) -> None:
        """Tier by tier, leaving out a tier that adds nothing."""
        history, method = self._history, self._plan.method
        tiers = self._plan.tiers(self._probe.document, self._probe.length, method.takes_all_tiers)
        for tier in tiers:
            if self._candidates.widen(tier):
                # Under the judge, the edits that failed would leave no allowance for the new ones.
                history.go_on(afresh=self._search.costs(NO_INDICES) is not None)
                method.run(self._search)
                if history.result and method.name == ENSEMBLE and not history.checks_flips:
                    self._prefer_natural(history.result, tiers)
                if history.result or self._budget.ran_out:
                    return

    def _prefer_natural(self, found: State, tiers: Iterable[list[Proposals]]) -> None:
        """After a doubtful flip, search briefly for one that the judge rates well above it."""
        history, candidates = self._history, self._candidates
        costs = candidates.costs(np.array(found))
        # What it takes to confirm the first flip must be left, whatever this search spends.
        spare = self._search.queries_left - history.reserved_queries
        if costs is None or costs.sum() <= _DOUBTFUL_SHARE or spare <= 0:
            return
        for tier in tiers:
            candidates.widen(tier)
        candidates.share = _NATURAL_SHARE
        queries = min(spare, _NATURAL_QUERIES[not self._victim.is_slow])
        with self._search.at_most(queries, is_required=False):
            history.go_on(afresh=True)
            steepest(self._search)
        candidates.share, history.best = 1.0, history.best or found

    def _search_narrowly(self) -> None:
        history, search, method = self._history, self._search, self._plan.method
        for goal in self._objective.narrower_goals() if method.needs_scores else ():
            if history.result or self._budget.ran_out or not len(search.site_positions):
                return
            if history.is_exhausted:
                return
            search.start_over()
            history.goal = goal
            method.run(search)

    def _outcome(self) -> Row:
        history, budget = self._history, self._budget
        with contextlib.suppress(OutOfQueriesError):
            if state := history.result:
                return self._confirm(state)
        if self._objective.no_class and not history.has_flipped:
            return results.undecided("no-class")
        if budget.refused and not history.has_flipped:
            return results.undecided("refused")
        if budget.ran_out:
            return results.undecided("max-queries")
        if history.has_flipped:
            is_plain = history.goal.is_any_flip and not history.checks_flips
            return results.undecided("unconfirmed" if is_plain else "goal-unmet")
        if self._candidates.are_none:
            return results.failed("no-candidates")
        if self._had_no_signal():
            return results.undecided("no-signal")
        return results.failed(budget.edit_limit_name if budget.hit_edit_limit else "exhausted")

    def _confirm(self, state: State) -> Row:
        history, objective, pool = self._history, self._objective, self._probe.pool
        adversarial, earlier = pool.edited(state), history.visited[frozenset(state)]
        own = results.confirmed(objective, self._budget, adversarial, earlier)
        if own is None or history.final_suspicion(state) > 0:
            return results.undecided("unconfirmed")
        if self._victim.gives_names:  # No figure is worth a query.
            steps: list[Row] = [results.NO_FIGURES] * len(state)
        else:
            steps = objective.steps(Scores.joined([*history.path(state), objective.mapped(own)]))
        result = results.success(adversarial, pool.edits(state), steps, objective.verdict(own))
        for check in self._plan.checks:
            result |= check.fields(pool, state)
        return result

    # A search that had nothing to steer by says nothing of robustness.

    def _had_no_signal(self) -> bool:
        victim, history, method = self._victim, self._history, self._plan.method
        if not self._budget.max_edits:
            return False
        if victim.is_random or (method.name != RANDOM and self._looks_sorted()):
            return True
        if history.is_exhausted or not method.needs_scores:
            return False
        is_flat = victim.gives_names or history.is_flat
        return is_flat or self._probe.was_blind(self._was_steered()) or self._is_saturated()

    def _looks_sorted(self) -> bool:
        """Sorted scores bounce off the boundary.

        That the first class has always won is not enough: so it does for a spam filter on ham.
        """
        history = self._history
        margins = [history.goal.margin(scores.logits[0]) for scores in history.visited.values()]
        return self._probe.looks_sorted and min(margins) < _NEARLY * margins[0]

    def _is_saturated(self) -> bool:
        """`pwws` steers by probabilities, which round to 1 long before logits do."""
        return self._plan.method.name == "pwws" and all(
            probabilities(scores.logits).max() == 1 for scores in self._history.visited.values()
        )

    def _was_steered(self) -> bool:
        """Whether the limit ended the search, and each of its edits had brought the goal nearer."""
        history, state = self._history, self._probe.state
        steps = [history.visited.get(frozenset(state[:count])) for count in range(len(state) + 1)]
        margins = [history.goal.margin(scores.logits[0]) for scores in steps if scores is not None]
        is_falling = all(after < before for before, after in itertools.pairwise(margins))
        return len(state) >= self._budget.max_edits and is_falling


def _certified(outcome: Row, prover: Prover) -> Row:
    """With `--method exact`, only a proof makes a row `failed`."""
    if outcome["reason"] not in (None, "no-candidates", "goal-unmet"):
        if prover.is_proved:
            outcome = results.failed("proved")
        elif outcome["reason"] not in ("max-queries", "unconfirmed"):
            outcome = results.undecided("unconfirmed" if prover.is_too_close else "max-nodes")
    return {**outcome, "certificate": prover.certificate}
