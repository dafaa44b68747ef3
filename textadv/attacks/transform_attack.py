"""One row under the transforms: each by itself, and then on top of each other."""

import contextlib
import dataclasses
import itertools
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from textadv.attacks import results
from textadv.attacks.budget import Budget, OutOfQueriesError
from textadv.attacks.history import CLEARANCE
from textadv.attacks.objectives import Objective
from textadv.attacks.plan import Plan
from textadv.edits.transforms.trials import Change, Learn, Transform, Trials, merged
from textadv.errors import RowError, UsageError
from textadv.io.records import Row
from textadv.text.edit import edited_text
from textadv.text.pool import Pool, Proposals
from textadv.victims.scores import Floats, Scores

Learner = Callable[["TransformAttack", str, Learn, bool], Any]


class TransformAttack:
    """It is also the oracle of its trials."""

    def __init__(
        self,
        plan: Plan,
        objective: Objective,
        budget: Budget,
        learner: Learner,
        harmless: Sequence[str] | None,
    ) -> None:
        self._plan, self.objective, self.budget, self._learner = plan, objective, budget, learner
        self._victim, self.document = plan.victim, objective.probe.document
        # The mapped scores by text, or None where there was no answer.
        self._seen: dict[str, Scores | None] = {
            self.document.text: objective.mapped(objective.original)
        }
        draw = random.Random(f"{plan.seed} {self.document.text!a}")
        length, is_slow = objective.probe.length, self._victim.is_slow
        self._fresh = Trials(
            *(self.document, length, self, draw, is_slow, harmless, self._victim.ignored_words),
            gold=objective.gold,
        )
        self._done: list[Trials] = []
        self._access = results.access("none", 0)

    def trials(self, base: Change = ()) -> Trials:
        return dataclasses.replace(self._fresh, base=base, fields={})

    def run(self, base: Change = ()) -> Row:
        """`base` has the edits of a word search that has failed."""
        outcome = self._outcome(base)
        return outcome | {key: value for t in self._done for key, value in t.fields.items()}

    def _outcome(self, base: Change) -> Row:
        with contextlib.suppress(OutOfQueriesError):
            if best := self._search(base):
                return self._confirm(merged(best))
        if self.budget.ran_out:
            return results.undecided("max-queries")
        if self.budget.refused or self.objective.no_class:
            return results.undecided("refused" if self.budget.refused else "no-class")
        if self._victim.is_random:
            return results.undecided("no-signal")
        for reason in filter(None, (trials.undecided for trials in self._done)):
            return results.undecided(reason)
        if not any(trials.nearest for trials in self._done):
            return results.failed("no-candidates")
        if any(trials.has_flipped for trials in self._done) and self.budget.hit_edit_limit:
            return results.failed(self.budget.edit_limit_name)
        if self.objective.goal.is_any_flip or not self._has_any_flip():
            return results.failed("exhausted")
        return results.undecided("goal-unmet")

    @property
    def access(self) -> Row:
        return self._access

    @property
    def nearest(self) -> Scores | None:
        """The mapped scores of the attempt that came nearest to the goal, or went furthest."""
        texts = [self._text(t.nearest.change + t.base) for t in self._done if t.nearest]
        found = [scores for text in texts if (scores := self._seen[text])]
        return min(found, key=lambda s: self.objective.goal.margin(s.logits[0]), default=None)

    def _has_any_flip(self) -> bool:
        return bool((s := self.nearest) and s.logits[0].argmax() != self.objective.goal.gold)

    def _search(self, base: Change) -> Change | None:
        transforms, kept = self._plan.transforms, dict[str, Change]()
        # In a second round, each meets those that came after it too.
        for transform in [*transforms, *(t for t in transforms[:-1] if t.is_stacked)]:
            others = (change for name, change in kept.items() if name != transform.name)
            self._done.append(trials := self.trials((*itertools.chain(*others), *base)))
            try:
                self._in_stages(transform, trials)
            except OutOfQueriesError:
                self.budget.ran_out = trials.best is None
            if trials.best or self.budget.ran_out:
                return trials.best
            if transform.is_stacked and trials.nearest and len(transforms) > 1:
                is_harmless = trials.nearest.margin <= trials.margins([()])[0] + CLEARANCE
                kept[transform.name] = trials.nearest.change if is_harmless else ()
        return None

    def _in_stages(self, transform: Transform, trials: Trials) -> None:
        tricks = {name: change for name, change in transform.tricks(trials).items() if change}
        if not tricks and transform.needs_tricks:
            return
        margins, is_first = trials.margins(tricks.values()), len(self._done) == 1
        passed = [
            name
            for (name, change), margin in zip(tricks.items(), margins, strict=True)
            if margin < 0 and is_first and self.accepts(merged(self.allowed(change)))
        ]
        has_scores = not self._victim.is_label_only
        stages = {"verdicts": transform.by_verdicts}
        stages |= {"scores": transform.by_scores} if has_scores else {}
        needs = "verdicts"
        for access, stage in stages.items():
            if trials.has_flipped and trials.best is None:  # A smaller one may be in the limits.
                transform.lighten(trials)
            if trials.best is None:
                needs = access
                stage(trials)
        needs = "scores" if trials.base and has_scores else needs  # They chose the base.
        self._access = (
            results.access("none", 0, passed)
            if passed
            else results.access(needs, self.budget.queries)
        )
        if trials.has_flipped:
            transform.lighten(trials)

    def _text(self, change: Change) -> str:
        return edited_text(self.document.text, merged(change))

    def _confirm(self, edits: Change) -> Row:
        objective = self.objective
        adversarial = self.document.with_text(self._text(edits))
        earlier = self._seen[adversarial.text]
        assert earlier
        if (own := results.confirmed(objective, self.budget, adversarial, earlier)) is None:
            return results.undecided("unconfirmed")
        steps: list[Row] = [results.NO_FIGURES] * len(edits)
        if not self._victim.gives_names:
            steps[-1] = objective.steps(objective.mapped(own))[0]
        return results.success(adversarial, edits, steps, objective.verdict(own))

    # As an oracle.

    def margins(self, texts: Sequence[str]) -> Floats:
        new = [text for text in dict.fromkeys(texts) if text not in self._seen]
        # One query is kept for the confirming call.
        affordable = new[: int(min(len(new), max(0, self.budget.queries_left - 1)))]
        if new and not affordable:
            self.budget.afford(2)
        is_roomy = 2 * len(new) < self.budget.queries_left and self.objective.goal.is_any_flip
        self._score(self._screened(new) if is_roomy and self._victim.rough_error else affordable)
        self.budget.ran_out |= len(affordable) < len(new)
        goal, found = self.objective.goal, map(self._seen.get, texts)
        return np.array([goal.margin(s.logits[0]) + CLEARANCE if s else np.inf for s in found])

    def _screened(self, texts: Sequence[str]) -> list[str]:
        """Score them roughly, and return those that are too near the boundary for that."""
        self._score(texts, is_rough=True)
        margin, error = self.objective.goal.margin, self._victim.rough_error
        # Once there is a flip, it does no harm to miss a lighter one.
        most = 0 if any(trials.best for trials in self._done) else error
        return [t for t in texts if (s := self._seen[t]) and -error < margin(s.logits[0]) < most]

    def _score(self, texts: Sequence[str], is_rough: bool = False) -> None:
        if not texts:
            return
        score = self._victim.screen if is_rough else self._victim.score
        try:
            own = score([self.document.with_text(text) for text in texts])
        except (RowError, UsageError) as error:  # A very long or odd text may break a model.
            if isinstance(error, UsageError) and self._victim.is_remote:  # As when a key expires.
                raise
            if len(texts) > 1:
                self._score(texts[: len(texts) // 2], is_rough)
                self._score(texts[len(texts) // 2 :], is_rough)
                return
            self._seen[texts[0]], self.budget.refused = None, self.budget.refused + 1
        else:
            self.objective.saw(own.logits, texts.__getitem__)
            mapped = self.objective.mapped(own)
            for row, text in enumerate(texts):
                self._seen[text] = mapped[row : row + 1]
        self.budget.spend(len(texts))

    def _pool(self, edits: Change) -> Pool:
        pool = Pool(self.document)
        for kind, same in itertools.groupby(edits, lambda edit: edit.kind):
            spans, new = zip(*(((edit.start, edit.end), [edit.new]) for edit in same), strict=True)
            pool.add(Proposals(kind, spans, new))
        return pool

    def allowed(self, change: Change) -> Change:
        if not change or not (checks := [c for c in self._plan.transform_checks if c.filters]):
            return change
        pool, ids = self._pool(change), np.arange(len(change))
        for check in checks:
            ids = ids[check.allows(pool, ids)] if len(ids) else ids
        return tuple(change[id_] for id_ in ids.tolist())

    def accepts(self, edits: Change) -> bool:
        if len(edits) > self.budget.max_edits:
            self.budget.hit_edit_limit = True
            return False
        if not (checks := self._plan.transform_checks):
            return True
        pool, state = self._pool(edits), tuple(range(len(edits)))
        document = self.document.with_text(self._text(edits))
        return all(
            check.allows(pool, np.array(state)).all()
            and check.accepts(pool, state)
            and check.suspicion(document, self.budget) <= 0
            for check in checks
        )

    def learnt(self, key: str, learn: Learn, may_use_this_row: bool) -> Any:
        return self._learner(self, key, learn, may_use_this_row)
