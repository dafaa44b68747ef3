"""How a search's end is written in the row."""

from collections.abc import Callable, Sequence

from textadv.attacks.candidates import Candidates
from textadv.attacks.methods.deepfool import distances
from textadv.attacks.trail import Trail
from textadv.language.document import Document
from textadv.language.edit import Edit
from textadv.streams.records import Row, six_decimals
from textadv.victims.scores import Scores, probabilities
from textadv.victims.victim import Victim


def verdict(victim: Victim, scores: Scores, gold: int) -> Row:
    probs = probabilities(scores.logits[0])
    return {
        "label": victim.classes[int(probs.argmax())],
        "prob": six_decimals(probs.max()),
        "distance": six_decimals(distances(victim.head, scores.vectors, gold).min()),
    }


def success(
    victim: Victim, adversarial: Document, edits: Sequence[Edit], path: Scores, gold: int
) -> Row:
    """`path` has the scores after each edit."""
    gold_probs = probabilities(path.logits)[:, gold]
    nearest = distances(victim.head, path.vectors, gold).min(1)
    records = []
    for edit, gold_prob, distance in zip(edits, gold_probs, nearest, strict=True):
        figures = {"gold_prob": six_decimals(gold_prob), "distance": six_decimals(distance)}
        agreement = {"agreement": [edit.agreement.record()]} if edit.agreement else {}
        records.append({**edit.record(), "kind": edit.kind, **figures, **agreement})
    return {
        "status": "success",
        "reason": None,
        "text": adversarial.text,
        "after": verdict(victim, path[-1:], gold),
        "edits": records,
    }


def no_success(trail: Trail, candidates: Candidates, is_blind: Callable[[Trail], bool]) -> Row:
    budget = trail.budget
    if budget.ran_out:
        return {"status": "undecided", "reason": "max-queries"}
    if trail.has_flipped:
        is_plain = trail.goal.is_any_flip and not trail.checks_flips
        return {"status": "undecided", "reason": "unconfirmed" if is_plain else "goal-unmet"}
    if candidates.are_none:
        return {"status": "failed", "reason": "no-candidates"}
    if is_blind(trail):
        return {"status": "undecided", "reason": "no-signal"}
    reason = budget.edit_limit_name if budget.hit_edit_limit else "exhausted"
    return {"status": "failed", "reason": reason}
