"""`--baseline`: two runs on the same rows, compared row by row."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from textadv.errors import UsageError
from textadv.evaluation.facts import MEANS, Facts
from textadv.evaluation.intervals import Mean, mcnemar
from textadv.notes import note
from textadv.streams.records import Row


def _text_digest(row: Row) -> bytes | None:
    text = row.get("text")
    return hashlib.blake2b(text.encode(), digest_size=8).digest() if isinstance(text, str) else None


class Baseline:
    def __init__(self, rows: Iterable[tuple[Row, Facts]]) -> None:
        self.rows: dict[str, tuple[bytes | None, dict[str, Any]]] = {}
        for row, facts in rows:
            if (id_ := str(row.get("id"))) in self.rows:
                raise UsageError(
                    f"--baseline has the id {id_} twice; give one run, with unique ids"
                )
            self.rows[id_] = _text_digest(row), facts.metrics


class Comparison:
    """One group's differences from the baseline, over the rows where both have the metric."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._seen: set[str] = set()
        self._differences: dict[str, Mean] = defaultdict(Mean)
        self._signs: Counter[tuple[str, float]] = Counter()

    def add(self, row: Row, facts: Facts) -> None:
        if (id_ := str(row.get("id"))) in self._seen:
            raise UsageError(f"the input has the id {id_} twice; tell its runs apart with --by")
        self._seen.add(id_)
        digest, before = self._baseline.rows.get(id_, (None, {}))
        if digest and _text_digest(row) not in (digest, None):
            raise UsageError(
                f"the id {id_} has another text in --baseline; compare runs of one input"
            )
        for name in facts.metrics.keys() & before.keys():
            difference = facts.metrics[name] - before[name]
            self._differences[name].add(difference)
            if name not in MEANS:
                self._signs[name, difference] += 1

    def figures(self) -> Row:
        paired = len(self._seen & self._baseline.rows.keys())
        if not paired:
            note("no row shares its id with --baseline; compare runs of one input")
        result: Row = {
            "paired": paired,
            "only_here": len(self._seen) - paired,
            "only_in_baseline": len(self._baseline.rows) - paired,
        }
        for name, mean in sorted(self._differences.items()):
            gained, lost = self._signs[name, 1], self._signs[name, -1]
            result[name] = {
                "difference": mean.value if name in MEANS else (gained - lost) / mean.count,
                "difference_ci": mean.interval,
                "p_value": mean.p_value if name in MEANS else mcnemar(gained, lost),
                "pairs": mean.count,
            }
        return result
