import dataclasses
from typing import Annotated

import typer

from textadv.cli.flags import By
from textadv.errors import UsageError
from textadv.options import InputOptions, OutputOptions

Require = Annotated[
    list[str] | None,
    typer.Option(metavar="METRIC>=VALUE", help="Exit 3 unless this holds in the worst case."),
]
BaselineFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="Compare with this run, row by row.")
]


def stats(
    source: InputOptions,
    output: OutputOptions,
    by: By = None,
    require: Require = None,
    baseline: BaselineFile = None,
) -> None:
    """Figures with 95% intervals, as one JSON object a group."""
    from textadv.cli.inputs import note_idle_seed, read_results
    from textadv.evaluation.stats import evaluate
    from textadv.streams.fields import Fields
    from textadv.streams.outputs import refuse_other_format, refuse_overwriting
    from textadv.streams.reader import input_paths
    from textadv.streams.writer import ErrorTally, write_rows

    rows = read_results(source)
    earlier = None if baseline is None else read_results(_of_baseline(source, baseline))
    refuse_overwriting(output.output, [*input_paths(source), baseline])
    refuse_other_format(output.output)
    note_idle_seed(source)
    tally = ErrorTally(output.max_errors)
    result = evaluate(rows, by or (), require or (), earlier, tally)
    write_rows(map(Fields(source).tagged, result.groups), output.output)
    result.check()
    tally.check()


def _of_baseline(source: InputOptions, path: str) -> InputOptions:
    """A baseline is a program's output, whatever the way in which the input was saved."""
    if not path or (path == "-" and "-" in (source.files or ["-"])):
        raise UsageError(f"cannot read --baseline {path!r}; give the file of an earlier run")
    return dataclasses.replace(
        source.of_other_file(path),
        sheet=None,
        delimiter=None,
        quote=None,
        encoding=None,
        no_header=False,
    )
