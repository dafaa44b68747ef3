"""Warnings for a run whose figures should not be trusted."""

from collections import Counter
from collections.abc import Iterable, Iterator

from textadv.notes import note
from textadv.streams.records import Row, is_correct

_ENOUGH_ROWS = 10


def with_warnings(rows: Iterable[Row], key: str) -> Iterator[Row]:
    tally: Counter[str] = Counter()
    classes = set()
    for row in rows:
        yield row
        if "error" in row or key == "detect":
            continue
        result = row[key]
        tally["attacked"] += result.get("status", "skipped") != "skipped"
        tally["no-candidates"] += result.get("reason") == "no-candidates"
        if row["label"] is not None:
            tally["labelled"] += 1
            tally["correct"] += is_correct(result)
            classes.add(result["gold"])
    if tally["labelled"] >= _ENOUGH_ROWS and tally["correct"] < tally["labelled"] / 2 / max(
        2, len(classes)
    ):
        note(
            f"only {tally['correct']} of {tally['labelled']} rows are classified correctly, far "
            "below chance; check --label-map, or the order of --classes"
        )
    if tally["no-candidates"] > tally["attacked"] / 2:
        note(
            f"{tally['no-candidates']} of {tally['attacked']} attacked rows had no word to swap, "
            "which says nothing of robustness; check --text-field, --protect and --synonyms"
        )
