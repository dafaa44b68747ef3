"""`--require`: a condition on a figure, judged on the worst case."""

import operator
import re
from dataclasses import dataclass

from textadv.errors import UsageError
from textadv.evaluation.facts import MEANS, RATES_OF, STATUSES
from textadv.evaluation.groups import value_at
from textadv.evaluation.summary import RANKING_METRICS, Summary
from textadv.streams.records import Row

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_CONDITION = re.compile(r"\s*([^<>=]+?)\s*(>=|<=|==|>|<)\s*(-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*")
_RATES = {name for names in RATES_OF.values() for name in names}
_FRACTIONS = {*_RATES, *RANKING_METRICS, "replaced_rate"}
_METRICS = {"rows", "errors", "mean_words", "max_words", *STATUSES, *MEANS, *_FRACTIONS}
_COUNTED = ("classes.", "reasons.", "by_class.")


@dataclass(frozen=True)
class Gate:
    metric: str
    comparison: str
    limit: float

    @staticmethod
    def parse(condition: str) -> "Gate":
        match = _CONDITION.fullmatch(condition)
        if not match:
            raise UsageError(
                f"cannot read --require {condition!r}; write it in quotes, like 'accuracy>=0.9'"
            )
        metric, limit = match[1], float(match[3])
        if metric not in _METRICS and not metric.startswith((*_COUNTED, "baseline.")):
            raise UsageError(f"unknown metric {metric!r}; use one of {', '.join(sorted(_METRICS))}")
        if metric in _FRACTIONS and limit > 1:
            raise UsageError(f"{metric} is a fraction; write {limit / 100:g}, not {limit:g}")
        return Gate(metric, match[2], limit)

    def failure(self, summary: Summary, figures: Row) -> str | None:
        """Why the gate does not hold, if it does not."""
        condition = f"{self.metric}{self.comparison}{self.limit:g}"
        value = value_at(figures, self.metric)
        if value is None and self.metric.startswith(_COUNTED):
            value = 0 if self.metric.partition(".")[0] in figures else None
        if not isinstance(value, int | float):
            return f"{condition} does not hold: these rows give no {self.metric}"
        for case in (value, *_extremes(self.metric, summary)):
            if not _COMPARISONS[self.comparison](case, self.limit):
                worst = "" if case == value else f", and {case:.6g} in the worst case"
                return f"{condition} does not hold: it is {value:.6g}{worst}"
        return None


def _extremes(metric: str, summary: Summary) -> tuple[float, ...]:
    """The figure if every error, undecided and no-candidates row had gone one way, or the other."""
    errors, undecided = summary.errors, summary.statuses["undecided"]
    untried = summary.reasons["no-candidates"]
    if metric == "success":
        return (summary.statuses[metric] + errors + undecided + untried,)
    if metric == "failed":
        return summary.statuses[metric] - untried, summary.statuses[metric] + errors + undecided
    if metric not in _RATES:
        return ()
    hits, count = summary.rates[metric].hits, summary.rates[metric].count
    if metric == "robust_accuracy":  # Its denominator holds the error rows already.
        undecided = sum(counts["undecided"] for counts in summary.by_class.values())
        untried = summary.labelled_reasons["no-candidates"]
        return (hits - untried) / count, (hits + errors + undecided) / count
    doubtful = errors + (undecided + untried if metric == "success_rate" else 0)
    return hits / (count + errors), (hits + doubtful) / (count + errors)
