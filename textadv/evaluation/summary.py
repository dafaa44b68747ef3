"""The figures of a group of rows, gathered in one pass."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from textadv.errors import RowError
from textadv.evaluation.facts import MEANS, RATES_OF, STATUSES, Facts, facts_of
from textadv.evaluation.intervals import Mean, Rate, within_unit
from textadv.notes import note
from textadv.streams.records import RESULT_KEYS, Row, error_row

RANKING_METRICS = ("f1", "auc", "tpr_at_1", "tpr_at_10")
_ROWS_TO_EXPECT_TWO_CLASSES = 5


class Summary:
    def __init__(self) -> None:
        self.rows = self.errors = self.max_words = 0
        self.classes: Counter[str] = Counter()
        self.statuses: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.labelled_reasons: Counter[str] = Counter()
        self.by_class: dict[str, Counter[str]] = defaultdict(Counter)
        self.words = Mean()
        self.rates: dict[str, Rate] = defaultdict(Rate)
        self.means: dict[str, Mean] = {name: Mean() for name in MEANS}
        self.scores = array("d"), array("d")
        self.flags = array("b"), array("b")
        self.signatures: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, facts: Facts) -> None:
        self.rows += 1
        self.errors += facts.is_error
        if facts.label is not None:
            self.classes[facts.label] += 1
        if facts.words is not None:
            self.words.add(facts.words)
            self.max_words = max(self.max_words, facts.words)
        if facts.status is not None:
            self.statuses[facts.status] += 1
            if facts.reason is not None:
                self.reasons[facts.reason] += 1
                self.labelled_reasons[facts.reason] += facts.label is not None
            if facts.label is not None:
                self.by_class[facts.label][facts.status] += 1
        for name, value in facts.metrics.items():
            (self.means[name] if name in self.means else self.rates[name]).add(value)
        if facts.scores is not None:
            for side, flag in enumerate(("fpr", "tpr")):
                self.scores[side].append(facts.scores[side])
                self.flags[side].append(facts.metrics[flag])
        for key, signature in facts.signatures.items():
            self.signatures[key][signature] = None

    def figures(self) -> Row:
        result: Row = {
            "rows": self.rows,
            "errors": self.errors,
            "classes": dict(sorted(self.classes.items())),
            "mean_words": self.words.value,
            "max_words": self.max_words if self.words.count else None,
        }
        # With no usable row, the attack's figures are null rather than absent.
        keys = list(self.signatures) if self.rows > self.errors else ["attack"]
        if "attack" in keys:
            result |= {status: self.statuses[status] for status in STATUSES}
            result["reasons"] = dict(sorted(self.reasons.items()))
            result["by_class"] = {
                label: {status: counts[status] for status in STATUSES}
                for label, counts in sorted(self.by_class.items())
            }
        for key in (key for key in RATES_OF if key in keys):
            for name in RATES_OF[key]:
                result |= {name: self.rates[name].value, f"{name}_ci": self.rates[name].interval}
            if key == "attack":
                for name, mean in self.means.items():
                    result |= {name: mean.value, f"{name}_ci": mean.interval}
                result["replaced_rate_ci"] = within_unit(result["replaced_rate_ci"])
            elif key == "detect":
                result |= self._ranking_figures()
        if signed := [" / ".join(self.signatures[k]) for k in RESULT_KEYS if k in self.signatures]:
            result["signature"] = " + ".join(signed)
        return result

    def _ranking_figures(self) -> Row:
        if not self.scores[0]:
            return {name + end: None for name in RANKING_METRICS for end in ("", "_ci")}
        from textadv.evaluation import roc

        values = [roc.f1(*self.flags), roc.auc(*self.scores)]
        rates = (roc.tpr_at(*self.scores, percent) for percent in (1, 10))
        values += [(rate.hits / rate.count, rate.interval) for rate in rates]
        result: Row = {}
        for name, (value, interval) in zip(RANKING_METRICS, values, strict=True):
            result |= {name: value, f"{name}_ci": interval}
        return result


def with_facts(rows: Iterable[Row]) -> Iterator[tuple[Row, Facts]]:
    for row in rows:
        try:
            yield row, facts_of(row)
        except RowError as error:
            damaged = error_row(row, str(error))
            yield damaged, facts_of(damaged)


def warn_if_misleading(groups: Iterable[Summary]) -> None:
    classes: Counter[str] = Counter()
    pooled: dict[str, int] = {}
    for summary in groups:
        classes += summary.classes
        pooled |= {key: len(found) for key, found in summary.signatures.items() if len(found) > 1}
    for key, count in pooled.items():
        note(f"these figures pool {count} unlike runs; tell them apart with --by {key}.signature")
    if len(classes) == 1 and classes.total() >= _ROWS_TO_EXPECT_TWO_CLASSES:
        note(
            f"one class, {next(iter(classes))}, is all that these rows hold; "
            "if the file is sorted by label, use --sample in place of --limit"
        )


def summarise(rows: Iterable[Row]) -> Row:
    summary = Summary()
    for _, facts in with_facts(rows):
        summary.add(facts)
    warn_if_misleading([summary])
    return summary.figures()
