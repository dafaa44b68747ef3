"""How an attack's end is confirmed, and written in the row."""

import math
from collections.abc import Sequence

from textadv.attacks.budget import Budget
from textadv.attacks.objectives import Objective
from textadv.io.records import Row
from textadv.text.document import Document
from textadv.text.edit import Edit
from textadv.victims.scores import Scores

NO_FIGURES = {"gold_prob": None, "distance": None}
REPEATS = 20  # A random model passes 40 checks with probability 1e-12.


def undecided(reason: str) -> Row:
    return {"status": "undecided", "reason": reason}


def failed(reason: str) -> Row:
    return {"status": "failed", "reason": reason}


def success(adversarial: Document, edits: Sequence[Edit], steps: Sequence[Row], after: Row) -> Row:
    """`steps` has the figures after each edit."""
    records = []
    for edit, figures in zip(edits, steps, strict=True):
        agreement = {"agreement": [edit.agreement.record()]} if edit.agreement else {}
        records.append({**edit.record(), "kind": edit.kind, **figures, **agreement})
    return {
        "status": "success",
        "reason": None,
        "text": adversarial.text,
        "after": after,
        "edits": records,
    }


def access(needs: str, queries: int, tricks: Sequence[str] = ()) -> Row:
    """The least that an evader needed for a success, and the fixed tricks that also get through."""
    return {"access": {"needs": needs, "queries": queries, "tricks": list(tricks)}}


def _plain_scores(objective: Objective, document: Document) -> Scores:
    """A faster form of the model may answer if it was checked, and the margin is no near-tie."""
    victim = objective.victim
    if math.isfinite(victim.tie):
        own = victim.score([document])
        if abs(objective.goal.margin(objective.mapped(own).logits[0])) > victim.tie:
            return own
    return victim.score_afresh([document])


def confirmed(
    objective: Objective, budget: Budget, adversarial: Document, earlier: Scores
) -> Scores | None:
    """The victim's scores from a fresh, plain call on the final string, if they meet the goal."""
    victim, goal = objective.victim, objective.goal
    budget.spend(1)
    final = objective.mapped(own := _plain_scores(objective, adversarial))
    victim.compare(earlier, final)
    if goal.margin(final.logits[0]) >= 0:
        return None
    # Each in a call of its own, since one draw may serve a whole batch.
    for _ in range(REPEATS if victim.is_random else 0):
        budget.spend(2)
        answers = (victim.score_afresh([d]) for d in (objective.probe.document, adversarial))
        before, after = (objective.mapped(answer).logits[0] for answer in answers)
        if before.argmax() != goal.gold or goal.margin(after) >= 0:
            return None
    return own
