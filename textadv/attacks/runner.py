"""A method proposes and the runner confirms: no method can report a false success."""

import contextlib
import dataclasses

from textadv.attacks import results
from textadv.attacks.aim import HARD_LABEL, RANDOM
from textadv.attacks.blindness import Blindness
from textadv.attacks.budget import Budget, OutOfQueriesError
from textadv.attacks.candidates import Candidates
from textadv.attacks.contests import Contest, contest_for
from textadv.attacks.plan import Plan
from textadv.attacks.proofs.prover import Prover
from textadv.attacks.search import Search
from textadv.attacks.trail import Trail
from textadv.language.document import Document
from textadv.language.pool import Pool, State
from textadv.options import AttackOptions
from textadv.signature import signature
from textadv.streams.records import Row, is_ours
from textadv.victims.scores import Scores
from textadv.victims.victim import Victim

_STALE_KEYS = ("attack", "detect", "predict")
_REPEATS = 20  # A coin passes twice so many once in a million million times.


class Attacker:
    key = "attack"

    def __init__(
        self, victim: Victim, options: AttackOptions, seed: int = 0, may_be_flat: bool = False
    ) -> None:
        self.victim, self._seed, self._plan = victim, seed, Plan(victim, options, seed)
        method = self._plan.method
        queries = options.max_queries or method.queries or victim.default_queries
        self._options = dataclasses.replace(options, max_queries=queries)
        self.settings = self._plan.settings | {"max_queries": queries, "guide": method.guide}
        self.signature = signature(model=victim.name, **victim.settings, **self.settings, seed=seed)
        self.former_signature = victim.as_formerly(self.signature)
        self._blindness = Blindness(victim, method.signed_name, may_be_flat)

    def __call__(self, row: Row) -> Row:
        victim, budget = self.victim, Budget(self._options)
        probe = victim.probe(Pool(self._plan.document(row)), budget)
        budget.fit_to(probe.length)
        contest = contest_for(victim, self._plan.aim, probe, row)
        result: Row = {
            "status": "skipped",
            "reason": contest.skip,
            "method": self._plan.method.name,
            "model": victim.name,
            "model_name": victim.title,
            "gold": contest.gold,
            "text": None,
            "before": contest.before,
            "after": None,
            "edits": [],
            **({"certificate": None} if self._plan.method.proves else {}),
        }
        if contest.skip == "misclassified":
            self._blindness.count_miss()
        elif contest.skip is None:
            result |= self._attack(contest, budget)
        result |= {
            **contest.fields(result),
            "words": probe.length,
            "queries": budget.queries,
            "truncated": probe.length < len(probe.document.spans),
            "signature": self.signature,
        }
        stale = [*_STALE_KEYS, *(key for key in ("judge", "audit") if is_ours(key, row.get(key)))]
        return {**{k: v for k, v in row.items() if k not in stale}, self.key: result}

    def _attack(self, contest: Contest, budget: Budget) -> Row:
        plan, repeats = self._plan, 2 * _REPEATS * self.victim.is_random
        candidates = Candidates(contest.probe.pool, plan.checks)
        only_adds = plan.method.only_adds
        trail = Trail(contest.probe, contest.goal, plan.checks, budget, only_adds, repeats)
        search = Search(candidates, trail, contest.head, self.victim.vocabulary, self._seed)
        with contextlib.suppress(OutOfQueriesError):
            self._search(search, candidates, trail)
            self._search_narrowly(search, contest, trail)
        trail.goal = contest.goal
        if not plan.method.proves or self.victim.is_random:
            return self._outcome(contest, trail, candidates)
        prover = Prover(search, candidates, trail, self._options.max_nodes)
        prover.prove()
        outcome = self._outcome(contest, trail, candidates)
        if self.victim.is_random or contest.no_class or self._blindness.looks_sorted(trail):
            return outcome  # Its answers are no ground for a proof.
        return results.certified(outcome, prover)

    def _outcome(self, contest: Contest, trail: Trail, candidates: Candidates) -> Row:
        with contextlib.suppress(OutOfQueriesError):
            if state := trail.result:
                return self._confirm(contest, trail, state)
        if contest.no_class and not trail.has_flipped:
            return {"status": "undecided", "reason": "no-class"}
        return results.no_success(trail, candidates, self._blindness)

    def _search(self, search: Search, candidates: Candidates, trail: Trail) -> None:
        """Tier by tier, leaving out a tier that adds nothing."""
        document, length, method = trail.probe.document, trail.probe.length, self._plan.method
        for tier in self._plan.tiers(document, length, method.takes_all_tiers):
            if candidates.widen(tier):
                trail.go_on(afresh=False)
                method.run(search)
                if trail.result or trail.budget.ran_out:
                    return

    def _search_narrowly(self, search: Search, contest: Contest, trail: Trail) -> None:
        for goal in (
            () if self._plan.method.name in (HARD_LABEL, RANDOM) else contest.narrower_goals()
        ):
            if trail.result or trail.budget.ran_out or not len(search.site_positions):
                return
            search.start_over()
            trail.goal = goal
            self._plan.method.run(search)

    def _confirm(self, contest: Contest, trail: Trail, state: State) -> Row:
        """A fresh, plain call on the final string decides."""
        pool = trail.probe.pool
        adversarial = pool.edited(state)
        trail.budget.spend(1)
        final = contest.framed(own := self.victim.score_afresh([adversarial]))
        self.victim.compare(trail.visited[frozenset(state)], final)
        is_met = trail.final_suspicion(state) <= 0 and trail.goal.margin(final.logits[0]) < 0
        if not is_met or (self.victim.is_random and self._is_luck(contest, trail, adversarial)):
            return {"status": "undecided", "reason": "unconfirmed"}
        if self.victim.gives_names:  # No figure is worth a query.
            steps = [{"gold_prob": None, "distance": None}] * len(state)
        else:
            steps = contest.steps(Scores.joined([*trail.path(state), final]))
        result = results.success(adversarial, pool.edits(state), steps, contest.verdict(own))
        for check in self._plan.checks:
            result |= check.fields(pool, state)
        return result

    def _is_luck(self, contest: Contest, trail: Trail, adversarial: Document) -> bool:
        """Each in a call of its own, since one draw may serve a whole batch."""
        for _ in range(_REPEATS):
            trail.budget.spend(2)
            answers = (self.victim.score_afresh([d]) for d in (trail.probe.document, adversarial))
            before, after = (contest.framed(answer).logits[0] for answer in answers)
            if before.argmax() != trail.goal.gold or trail.goal.margin(after) >= 0:
                return True
        return False
