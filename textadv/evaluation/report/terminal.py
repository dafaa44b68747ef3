"""The terminal report: each example, then the summary."""

import io
import shutil
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from textadv.evaluation.report.examples import Example
from textadv.evaluation.report.runs import Runs
from textadv.evaluation.report.tables import Cell, Table, summary_tables
from textadv.notes import printable

_STYLES = {"success": "green", "failed": "blue", "undecided": "yellow", "error": "red"}
_STYLES |= {"flagged": "red", "clean": "green"}
_WIDEST = 100
_MOST_HELD = 10_000


def _plain(text: str, style: str = "") -> Text:
    """A Text is never read as markup."""
    return Text(printable(text.replace("\r\n", "\n").replace("\n", "↵").replace("\t", " ")), style)


def _example(example: Example) -> Iterator[RenderableType]:
    status = _plain(example.status, f"bold {_STYLES.get(example.status, '')}")
    yield Text("  ").join(
        [_plain(f"#{example.id}", "dim"), status, _plain(example.verdict, "bold")]
    )
    text = Text()
    for old, new in example.pieces:
        if new is None:
            text += _plain(old)
        else:  # The brackets carry the meaning where there is no colour.
            text += Text.assemble("[", _plain(old, "red"), " → ", _plain(new, "bold green"), "]")
    if text:
        yield Padding(text, (0, 0, 0, 2), expand=False)
    if example.has_figures:
        steps = Grid(box=None, header_style="dim", padding=(0, 0, 0, 4))
        steps.add_column("swap", overflow="fold")
        steps.add_column("distance", justify="right")
        steps.add_column(_plain(f"P({example.gold})"), justify="right")
        for step in example.steps:
            steps.add_row(*map(_plain, step))
        yield steps
    for remark in example.remarks:
        yield Padding(_plain(remark, "cyan"), (0, 0, 0, 2), expand=False)
    yield ""


def _cell(cell: Cell, separator: str) -> Text:
    interval = Text(f"{separator}[{cell.interval}]" if cell.interval else "", "dim")
    return Text.assemble(_plain(cell.value), interval)


def _summary(table: Table) -> Iterator[RenderableType]:
    """Figures go down the page, and runs across it, three at a time; epochs go down."""
    yield Text(table.title, "bold underline")
    if table.title == "Training":
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False)
        for name in table.header:
            grid.add_column(_plain(name))
        for row in table.rows:
            grid.add_row(*(_plain(cell.value) for cell in row))
        yield from (grid, "")
        return
    for start in range(0, len(table.rows), 3):
        grid = Grid(box=None, show_header=False, padding=(0, 0, 0, 2))
        for index, name in enumerate(table.header):
            cells = (_cell(row[index], " ") for row in table.rows[start : start + 3])
            grid.add_row(_plain(name, "dim"), *cells)
        yield from (grid, "")


def _most_valid_first(examples: Iterable[Example]) -> Iterator[Example]:
    """Rows that no judge has seen pass as they arrive."""
    held: list[Example] = []
    for example in examples:
        held.append(example)
        if len(held) == _MOST_HELD or not held[0].is_judged:
            yield from sorted(held, key=lambda example: example.doubt)
            held.clear()
    yield from sorted(held, key=lambda example: example.doubt)


def terminal_report(examples: Iterable[Example], runs: Runs, colour: bool) -> Iterator[str]:
    buffer = io.StringIO()
    width = min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns)
    console = Console(
        file=buffer, width=width, force_terminal=colour, color_system="standard" if colour else None
    )

    def drawn(parts: Iterable[RenderableType]) -> str:
        with console.capture() as capture:
            for part in parts:
                console.print(part)
        return "\n".join(line.rstrip(" ") for line in capture.get().split("\n"))

    for example in _most_valid_first(e for e in examples if e.status != "text"):
        yield drawn(_example(example))
    tables = summary_tables(runs.finish())
    for table in tables:
        yield drawn(_summary(table))
    if any(cell.interval for t in tables if t.title != "Training" for r in t.rows for cell in r):
        yield drawn([Text("In brackets: 95% intervals.", "dim")])
