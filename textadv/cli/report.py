import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from textadv.cli.flags import By
from textadv.errors import UsageError
from textadv.options import InputOptions, OutputOptions

_BY_EXTENSION = {".html": "html", ".htm": "html", ".md": "markdown"}
Format = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="NAME", help="terminal, markdown or html; -o's ending implies it."
    ),
]


def report(source: InputOptions, output: OutputOptions, by: By = None, kind: Format = None) -> None:
    """Show attack, detect or train rows to a person."""
    from textadv.cli.inputs import read_input
    from textadv.evaluation.facts import is_train_row
    from textadv.evaluation.report.examples import Example
    from textadv.evaluation.report.runs import Runs
    from textadv.streams.reader import input_paths
    from textadv.streams.writer import ErrorTally, refuse_overwriting, write_chunks

    kind = kind or _BY_EXTENSION.get(Path(output.output or "").suffix.lower(), "terminal")
    if kind not in ("terminal", "markdown", "html"):
        raise UsageError(f"unknown --format {kind!r}; use terminal, markdown or html")
    rows = read_input(source, textless=is_train_row)
    refuse_overwriting(output.output, input_paths(source))
    runs, tally = Runs(by or [], source.seed), ErrorTally(output.max_errors)

    def examples() -> Iterator[Example]:
        for row, example in runs.gather(rows):
            tally.see(row)
            if example is not None:
                yield example

    if kind == "terminal":
        from textadv.evaluation.report.terminal import terminal_report

        is_screen = not output.output and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        chunks = terminal_report(examples(), runs, is_screen and not os.environ.get("NO_COLOR"))
    else:
        for _ in examples():
            pass
        if kind == "html":
            from textadv.evaluation.report.html import html_report as render
        else:
            from textadv.evaluation.report.markdown import markdown_report as render
        chunks = render(runs.finish())
    write_chunks((chunk.encode() for chunk in chunks), output.output)
    tally.check()
