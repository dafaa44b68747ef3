import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from textadv.cli.flags import By
from textadv.errors import UsageError
from textadv.notes import note
from textadv.options import InputOptions, OutputOptions

Format = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="NAME", help="terminal, markdown, html or latex, or as -o ends."
    ),
]


def _format(given: str | None, output: str | None) -> str:
    from textadv.streams.outputs import promised_format

    if given not in (None, "terminal", "markdown", "html", "latex"):
        raise UsageError(f"unknown --format {given!r}; use terminal, markdown, html or latex")
    promised = promised_format(output)
    if promised not in (None, "markdown", "html", "latex"):
        raise UsageError(
            f"-o {output} names a format that report does not write; end it in .html, .md, "
            ".tex or .txt. `textadv stats` writes the figures as .json or .csv"
        )
    if given and promised not in (None, given):
        note(f"{output} gets --format {given}, though its ending says {promised}")
    return given or promised or "terminal"


def report(source: InputOptions, output: OutputOptions, by: By = None, kind: Format = None) -> None:
    """Show attack, detect or train rows to a person."""
    from textadv.cli.inputs import note_idle_seed, read_results
    from textadv.evaluation.report.examples import Example
    from textadv.evaluation.report.runs import Runs
    from textadv.streams.outputs import refuse_overwriting
    from textadv.streams.reader import input_paths
    from textadv.streams.writer import ErrorTally, write_chunks

    kind = _format(kind, output.output)
    rows = read_results(source)
    refuse_overwriting(output.output, input_paths(source))
    runs, tally = Runs(by or [], source.seed), ErrorTally(output.max_errors)

    def examples() -> Iterator[Example]:
        for row, example in runs.gather(rows):
            tally.see(row)
            if example is not None:
                yield example

    def chunks() -> Iterator[str]:
        """Lazily, so that the output is claimed before any row is read."""
        if kind == "terminal":
            from textadv.evaluation.report.terminal import terminal_report

            note_idle_seed(source)  # It shows every example, where the others draw a sample.
            yield from terminal_report(examples(), runs, _has_colour(output.output))
            return
        for _ in examples():
            pass
        if kind == "html":
            from textadv.evaluation.report.html import html_report as render
        elif kind == "latex":
            from textadv.evaluation.report.latex import latex_report as render
        else:
            from textadv.evaluation.report.markdown import markdown_report as render
        yield from render(runs.finish())

    write_chunks((chunk.encode() for chunk in chunks()), output.output)
    tally.check()


def _has_colour(output: str | None) -> bool:
    is_screen = not output and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return is_screen and not os.environ.get("NO_COLOR")
