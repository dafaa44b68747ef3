"""The summary tables, as plain strings that each format escapes in its own way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textadv.evaluation.report.runs import Run, telling_traits
from textadv.streams.records import Row


class Cell(NamedTuple):
    value: str
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.value} [{self.interval}]" if self.interval else self.value


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[Cell]]
    names: int  # How many leading columns name the run.


Column = tuple[str, Callable[[Row], Cell]]


def _figure(title: str, key: str, scale: int = 100, digits: int = 1) -> Column:
    def cell(figures: Row) -> Cell:
        if figures.get(key) is None:
            return Cell("–")
        value, *ends = (
            f"{max(0, scale * number):,.{digits}f}"
            for number in (figures[key], *(figures.get(f"{key}_ci") or ()))
        )
        return Cell(value, ", ".join(ends))

    return title, cell


def _count(title: str, key: str) -> Column:
    return _figure(title, key, scale=1, digits=0)


_ROWS, _ACCURACY = _count("Rows", "rows"), _figure("Accuracy %", "accuracy")
_REPLACED = _figure("Replaced %", "replaced_rate", digits=2)
_SUCCESS = _figure("Success %", "success_rate")
_MEASURES = (
    _figure("Similarity", "mean_similarity", scale=1, digits=3),
    _figure("Perplexity ratio", "mean_perplexity_ratio", scale=1, digits=2),
)
_COLUMNS: dict[str, list[Column]] = {
    "Data": [
        _ROWS,
        ("Classes", lambda figures: Cell(str(len(figures["classes"])))),
        _figure("Mean words", "mean_words", scale=1),
        _count("Most words", "max_words"),
        _figure("Valid %", "valid_rate"),
        _figure("Mean validity %", "mean_validity"),
        *_MEASURES,
    ],
    "Attack": [
        *(_ROWS, _ACCURACY, _REPLACED, _SUCCESS),
        _figure("Valid success %", "valid_success_rate"),
        _figure("Mean validity %", "mean_validity"),
        *_MEASURES,
        _figure("Robust accuracy %", "robust_accuracy"),
        _figure("Certified accuracy %", "certified_accuracy"),
        _figure("Proved minimal %", "minimal_rate"),
        _figure("Edits", "mean_edits", scale=1, digits=2),
        _count("Queries", "mean_queries"),
    ],
    "Detection": [
        _ROWS,
        _figure("Originals flagged %", "flagged_rate"),
        _figure("Attacks caught %", "tpr"),
        _figure("F1 %", "f1"),
        _figure("AUC %", "auc"),
        _figure("Caught at 1% FP", "tpr_at_1"),
        _figure("Caught at 10% FP", "tpr_at_10"),
        _figure("Restored %", "restored_accuracy"),
    ],
    "Prediction": [_ROWS, _ACCURACY, _figure("Transfer %", "transfer_rate")],
    "Training": [
        *(_count("Epoch", "epoch"), _figure("Loss", "loss", scale=1, digits=3)),
        *(_ACCURACY, _SUCCESS, _REPLACED),
    ],
}
_BUDGETS = (1, 2, 3, 5, 10, 20)
_KEYS = {"Prediction": "predict", "Attack": "attack", "Detection": "detect", "Training": "train"}


def summary_tables(runs: Sequence[Run]) -> list[Table]:
    tables = []
    for title in ("Data", *_KEYS):
        shown = [
            run
            for run in runs
            if (run.has(_KEYS[title]) if title in _KEYS else not any(map(run.has, _KEYS.values())))
        ]
        if not shown:
            continue
        traits = telling_traits(shown)
        if title == "Detection" and len(shown) == 1 and "detector" in shown[0].traits:
            traits = ["detector"]
        lines = [
            (run, figures)
            for run in shown
            for figures in (run.epochs if title == "Training" else [run.figures])
        ]
        columns = [*_COLUMNS[title]]
        for name in ("undecided", "errors") if title in ("Attack", "Data") else ("errors",):
            if any(figures.get(name) for _, figures in lines):
                columns.append(_count(name.capitalize(), name))
        columns = [c for c in columns if any(c[1](figures).value != "–" for _, figures in lines)]
        rows = [
            [Cell(run.traits.get(trait, "–")) for trait in traits]
            + [cell(figures) for _, cell in columns]
            for run, figures in lines
        ]
        header = [trait.capitalize() for trait in traits] + [name for name, _ in columns]
        tables.append(Table(title, header, rows, len(traits)))
        if title == "Attack":
            tables += _budget_table([run for run in shown if "by_edits" in run.figures], traits)
    return tables


def _budget_table(runs: Sequence[Run], traits: list[str]) -> list[Table]:
    """Both accuracies, at a few budgets."""
    longest = max((len(run.figures["by_edits"]) for run in runs), default=0)
    budgets = [n for n in _BUDGETS if n < longest] or [1]
    rows = [
        [Cell(run.traits.get(trait, "–")) for trait in traits]
        + [Cell(name)]
        + [_figure("", key)[1](curve[min(n, len(curve) - 1)]) for n in budgets]
        for run in runs
        for curve in [run.figures["by_edits"]]
        for name, key in (("robust", "robust_accuracy"), ("certified", "certified_accuracy"))
    ]
    header = [*map(str.capitalize, traits), "Accuracy %", *(f"{n} at most" for n in budgets)]
    return [Table("By edits allowed", header, rows, len(traits) + 1)] if longest > 1 else []
