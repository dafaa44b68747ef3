"""What predict, attack and detect share: rows in, one key set on each, rows out."""

import dataclasses
import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from textadv import notes
from textadv.errors import UsageError
from textadv.execution import pools
from textadv.execution.task import Task
from textadv.options import (
    DEFAULT_MODEL,
    InputOptions,
    ModelOptions,
    OutputOptions,
    WorkerOptions,
    anchored,
)
from textadv.signature import settings_of
from textadv.streams.reader import input_paths
from textadv.streams.records import Row
from textadv.streams.resume import skip_finished
from textadv.streams.writer import ErrorTally, is_regular, refuse_overwriting, write_rows
from textadv.victims.victim import Victim


def protect_inputs(
    source: InputOptions, output: OutputOptions, model: ModelOptions, more: Sequence[str | None]
) -> None:
    inputs = [*input_paths(source), *more, model.spec.rpartition(":")[0]]
    if Path(model.spec).is_dir():
        inputs += map(str, Path(model.spec).iterdir())
    refuse_overwriting(output.output, inputs)


def _refuse_other_model(row: Row, default: str) -> Row:
    attacked_on = row["attack"].get("model") if "attack" in row else default
    if not str(attacked_on).startswith(default):
        raise UsageError(
            f"these rows were attacked on {attacked_on or 'another model'}, not on the default; "
            "name the model with -m"
        )
    return row


def announce_default(rows: Iterator[Row], model: ModelOptions) -> Iterator[Row]:
    """Looks at the first row, to refuse before the default model is downloaded for nothing."""
    if not model.is_default:
        return rows
    first = [_refuse_other_model(row, "distilbert@") for row in itertools.islice(rows, 1)]
    notes.note(f"no -m given; using {DEFAULT_MODEL}")
    return itertools.chain(first, rows)


def run_filter(
    task: Task,
    rows: Iterator[Row],
    output: OutputOptions,
    workers: WorkerOptions,
    victim: Victim | None = None,
) -> None:
    is_default = task.model.is_default
    if workers.cluster:
        model = dataclasses.replace(task.model, model=anchored(task.model.spec))
        task = dataclasses.replace(task, model=model)
    tally = ErrorTally(output.max_errors)
    with pools.start(task, workers, victim) as running:
        if is_default:
            default = settings_of(running.signature)["model"]
            rows = (_refuse_other_model(row, default) for row in rows)
        if output.resume:
            tally.count = skip_finished(rows, output.output, task.key, running.signature)
        done: Iterable[Row] = tally.watch(running.filter(rows))
        if is_regular(output.output) or not sys.stdout.isatty():  # Rows on a terminal show it.
            done = notes.progress(done, task.key)
        write_rows(done, output.output, append=output.resume)
    tally.check()
