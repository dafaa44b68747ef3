"""A method proposes and the runner confirms: no method can report a false success."""

import contextlib
import itertools

from textadv.attacks import results
from textadv.attacks.blindness import Blindness
from textadv.attacks.budget import Budget, OutOfQueriesError
from textadv.attacks.candidates import Candidates
from textadv.attacks.plan import Plan
from textadv.attacks.search import Search
from textadv.attacks.trail import Trail
from textadv.language.document import Document
from textadv.language.pool import Pool, State
from textadv.options import AttackOptions
from textadv.signature import signature
from textadv.streams.records import Row, is_ours
from textadv.victims.probe import Probe
from textadv.victims.scores import Scores
from textadv.victims.victim import Victim

_STALE_KEYS = ("attack", "detect", "predict")
_REPEATS = 20  # A coin passes twice so many once in a million million times.


class Attacker:
    key = "attack"

    def __init__(self, victim: Victim, options: AttackOptions, seed: int = 0) -> None:
        self.victim, self._options, self._plan = victim, options, Plan(victim, options)
        self.settings = self._plan.settings
        self.signature = signature(model=victim.name, **victim.settings, **self.settings, seed=seed)
        self.former_signature = victim.as_formerly(self.signature)
        self._blindness = Blindness(victim, self._plan.method.signed_name)

    def __call__(self, row: Row) -> Row:
        victim, budget = self.victim, Budget(self._options)
        labelled = None if row.get("label") is None else victim.classes.index_of(row)
        probe = victim.probe(Pool(self._plan.document(row)), budget)
        budget.fit_to(probe.length)
        predicted = int(probe.current.logits.argmax())
        gold = predicted if labelled is None else labelled
        result: Row = {
            "status": "skipped",
            "reason": "misclassified" if predicted != gold else "already-target",
            "method": self._plan.method.name,
            "model": victim.name,
            "gold": victim.classes[gold],
            "text": None,
            "before": results.verdict(victim, probe.current, gold),
            "after": None,
            "edits": [],
        }
        if predicted != gold:
            self._blindness.count_miss()
        elif gold != self._plan.aim.target:
            result |= self._attack(probe, gold, budget)
        result |= {
            "words": probe.length,
            "queries": budget.queries,
            "truncated": probe.length < len(probe.document.spans),
            "signature": self.signature,
        }
        stale = (*_STALE_KEYS, "judge") if is_ours("judge", row.get("judge")) else _STALE_KEYS
        return {**{k: v for k, v in row.items() if k not in stale}, self.key: result}

    def _attack(self, probe: Probe, gold: int, budget: Budget) -> Row:
        plan = self._plan
        candidates = Candidates(probe.pool, plan.checks)
        trail = Trail(probe, plan.aim.goal(gold), plan.checks, budget, plan.method.only_adds)
        with contextlib.suppress(OutOfQueriesError):
            self._search(candidates, trail)
        with contextlib.suppress(OutOfQueriesError):
            if state := trail.result:
                return self._confirm(trail, state)
        return results.no_success(trail, candidates, self._blindness)

    def _search(self, candidates: Candidates, trail: Trail) -> None:
        """Tier by tier, leaving out a tier that adds nothing."""
        search = Search(candidates, trail, self.victim.head, self.victim.vocabulary)
        document, length = trail.probe.document, trail.probe.length
        tiers = itertools.zip_longest(*(s.tiers(document, length) for s in self._plan.sources))
        for tier in tiers:
            if candidates.widen(filter(None, tier)):
                trail.go_on(afresh=False)
                self._plan.method.run(search)
                if trail.result or trail.budget.ran_out:
                    return

    def _confirm(self, trail: Trail, state: State) -> Row:
        """A fresh, plain call on the final string decides."""
        pool = trail.probe.pool
        adversarial = pool.edited(state)
        trail.budget.spend(1)
        final = self.victim.score([adversarial])
        self.victim.compare(trail.visited[frozenset(state)], final)
        is_met = trail.final_suspicion(state) <= 0 and trail.goal.margin(final.logits[0]) < 0
        if not is_met or (self.victim.is_random and self._is_luck(trail, adversarial)):
            return {"status": "undecided", "reason": "unconfirmed"}
        path = Scores.joined([*trail.path(state), final])
        result = results.success(self.victim, adversarial, pool.edits(state), path, trail.goal.gold)
        for check in self._plan.checks:
            result |= check.fields(pool, state)
        return result

    def _is_luck(self, trail: Trail, adversarial: Document) -> bool:
        """Each in a call of its own, since one draw may serve a whole batch."""
        for _ in range(_REPEATS):
            trail.budget.spend(2)
            before, after = (self.victim.score([d]) for d in (trail.probe.document, adversarial))
            if before.logits.argmax() != trail.goal.gold or trail.goal.margin(after.logits[0]) >= 0:
                return True
        return False
