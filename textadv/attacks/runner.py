"""One row under one threat: the transforms, then the word search, and the row that says so."""

import sys

from textadv.attacks import results
from textadv.attacks.budget import Budget, edits_at_rate
from textadv.attacks.learning import Examples, Learning
from textadv.attacks.objectives import Objective, objective_for
from textadv.attacks.plan import Plan
from textadv.attacks.word_attack import WordAttack
from textadv.edits.transforms.trials import Change
from textadv.io.records import Row, is_ours, six_decimals
from textadv.options import AttackOptions
from textadv.signature import Settings
from textadv.text.pool import Pool
from textadv.victims.scores import Scores
from textadv.victims.victim import Victim

_STALE_KEYS = ("attack", "detect", "predict")


class Attacker:
    key = "attack"

    def __init__(
        self,
        victim: Victim,
        options: AttackOptions,
        seed: int = 0,
        examples: Examples | None = None,
        effort: str | None = None,
        is_training: bool = False,
    ) -> None:
        """An audit gives its `effort`. Its rows also say what access each success needs."""
        self.victim, self.plan = victim, Plan(victim, options, seed, effort, is_training)
        self._learning = Learning(self.plan, examples or Examples())
        self._is_padded = any(transform.name == "padding" for transform in self.plan.transforms)
        self._is_audit = effort is not None
        self.settings = Settings(
            model=victim.name, **victim.settings, **self.plan.settings, seed=seed
        )

    def __call__(self, row: Row, searches: bool = True) -> Row:
        """Unless it `searches`, a row that could be attacked is left undecided."""
        victim, plan = self.victim, self.plan
        budget = Budget(sys.maxsize if plan.max_edits is None else plan.max_edits, plan.max_queries)
        document = plan.document(row)
        probe = victim.probe(Pool(document), budget)
        if plan.max_edits is None:
            budget.max_edits = 2 * probe.length + 1  # Each word, and each gap.
        budget.limit_edits(edits_at_rate(plan.options.max_rate, probe.length))
        objective = objective_for(victim, plan.goal, probe, row)
        result: Row = {
            "status": "skipped",
            "reason": objective.skip,
            "method": plan.method_name,
            "model": victim.name,
            "model_name": victim.title,
            "gold": objective.gold,
            "text": None,
            "before": objective.verdict(objective.original),
            "after": None,
            "edits": [],
            **({"certificate": None} if plan.method.proves and plan.sources else {}),
        }
        if objective.skip is None:
            result |= self._attack(objective, budget) if searches else results.undecided("not-run")
        if self._is_padded and objective.skip != "harmless":
            proved = victim.is_proved_against_padding(document)
            result |= {} if proved is None else {"proved_against_padding": proved}
        result |= {
            **objective.fields(result),
            "words": probe.length,
            "queries": budget.queries,
            **({"refused": budget.refused} if budget.refused else {}),
            **({"random": True} if victim.is_random else {}),
            "truncated": probe.length < len(document.spans) or victim.skips_start(document),
            **self.settings.fields(),
        }
        stale = [*_STALE_KEYS, *(key for key in ("judge", "audit") if is_ours(key, row.get(key)))]
        return {**{k: v for k, v in row.items() if k not in stale}, self.key: result}

    def _attack(self, objective: Objective, budget: Budget) -> Row:
        plan, nearest = self.plan, list[Scores]()
        outcome = self._transformed(objective, budget, (), nearest) if plan.transforms else None
        if plan.sources and (outcome is None or outcome["status"] != "success"):
            words = WordAttack(plan, objective, budget)
            outcome, (edits, scores) = _worse(outcome, words.run()), words.nearest
            nearest.append(scores)
            if outcome["status"] == "success":
                outcome |= words.access() if self._is_audit else {}
            elif plan.transforms and edits:
                again = self._transformed(objective, budget, tuple(edits), nearest)
                outcome = _worse(outcome, again)
        assert outcome
        if outcome["status"] == "failed" and self._has_turned_random(objective, budget):
            outcome = results.undecided("no-signal")
        return outcome | self._lowest(objective, nearest)

    def _transformed(
        self, objective: Objective, budget: Budget, base: Change, nearest: list[Scores]
    ) -> Row:
        """The default limits are the word search's. Those that were asked for hold here too."""
        options, bill = self.plan.options, Budget(0, None)
        most = options.max_edits if isinstance(options.max_edits, int) else sys.maxsize
        is_shared = options.max_queries is not None
        own = Budget(most, budget.queries_left if is_shared else self.victim.default_queries)
        own.limit_edits(edits_at_rate(options.max_rate, objective.probe.length))
        attack = self._learning.attack(objective, own, bill)
        outcome = attack.run(base)
        own.ran_out &= outcome["status"] != "success"
        budget.absorb(own, is_shared)
        budget.absorb(bill, shares_limit=False)
        nearest += filter(None, [attack.nearest])
        return outcome | (attack.access if outcome["status"] == "success" else {})

    def _has_turned_random(self, objective: Objective, budget: Budget) -> bool:
        """A service may gain a faulty replica at any time, so it is asked once more."""
        victim = self.victim
        if victim.is_remote and budget.queries_left >= 1:
            budget.spend(1)
            victim.compare(objective.original, victim.score_afresh([objective.probe.document]))
        return victim.is_remote and victim.is_random

    def _lowest(self, objective: Objective, nearest: list[Scores]) -> Row:
        """Under --catch: the lowest probability of that class on any text that was allowed."""
        if self.victim.decision.catch is None or self.victim.gives_names or not nearest:
            return {}
        probs = objective.gold_probs(Scores.joined(nearest).logits)
        return {"lowest_prob": six_decimals(probs.min())}


def _worse(first: Row | None, second: Row) -> Row:
    """Of two stages' outcomes, the one that the row must report."""
    if first is None:
        return second
    order = {"success": 0, "undecided": 1, "failed": 2}
    return min(second, first, key=lambda o: (order[o["status"]], o["reason"] == "no-candidates"))
