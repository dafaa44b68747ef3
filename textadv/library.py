"""The functions for notebooks and programs. Rows are the commands' own, lazily in and out."""

import dataclasses
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, get_origin

from textadv.errors import UsageError
from textadv.options import (
    AttackOptions,
    DetectOptions,
    InputOptions,
    JudgeInputOptions,
    JudgeOptions,
    ModelOptions,
)
from textadv.streams.reader import adopt_rows, read_rows
from textadv.streams.records import Row

Group = TypeVar("Group")
Rows = Iterable[Row | str]

_FILE_ONLY = {"files", "text", "input_format"}


def _as_flag(name: str, given: dict[Any, Any]) -> str | list[str]:
    if name == "request":
        return json.dumps(given)
    pairs = [f"{key}{':' if name == 'header' else '='}{item}" for key, item in given.items()]
    return ",".join(pairs) if name == "label_map" else pairs


def _take(group: type[Group], options: dict[str, Any]) -> Group:
    """Moves one group's keywords out of `options`."""
    values = {}
    for field in dataclasses.fields(group):  # type: ignore[arg-type]
        if field.name in _FILE_ONLY or (value := options.pop(field.name, None)) is None:
            continue
        if isinstance(value, dict):
            value = _as_flag(field.name, value)
        elif get_origin(field.type) is Sequence and (isinstance(value, str) or callable(value)):
            value = [value]
        values[field.name] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return group(**values)


def _no_more(options: dict[str, Any]) -> None:
    if options:
        raise TypeError(f"unknown option {min(options)!r}; options are named as the flags are")


def _rows(
    rows: Rows, source: InputOptions, textless: Callable[[Row], bool] | None = None
) -> Iterator[Row]:
    if isinstance(rows, str | dict | os.PathLike) or hasattr(rows, "columns"):
        raise UsageError(
            "rows must be a list of texts or of dictionaries; wrap one row in [], "
            "and turn a data frame into rows with .to_dict('records')"
        )
    return adopt_rows(rows, source, textless)


def load_model(spec: Any = None, *, tokenizer: Any = None, **options: Any) -> Any:
    """Load what `-m` takes, or wrap what is in memory: a function, a scikit-learn model,
    a Hugging Face pipeline, or a Hugging Face model with its `tokenizer`.

    The options are the model's flags, such as device, classes, task and header.
    """
    from textadv.victims.loader import load_victim

    model = _take(ModelOptions, options)
    _no_more(options)
    if spec is None or isinstance(spec, str | os.PathLike):
        if tokenizer is not None:
            raise UsageError("a model's name brings its own tokeniser; drop tokenizer=")
        name = None if spec is None else os.fspath(spec)
        return load_victim(dataclasses.replace(model, model=name))
    return load_victim(model, spec, tokenizer)


def _victim(model: Any, options: dict[str, Any]) -> Any:
    from textadv.victims.victim import Victim

    if isinstance(model, Victim):
        _no_more(options)
        return model
    return load_model(model, **options)


def attack(rows: Rows, model: Any, **options: Any) -> Iterator[Row]:
    """As `textadv attack`. `model` comes from `load_model`, or is anything that it takes."""
    from textadv.tasks import attack_task

    source, settings = _take(InputOptions, options), _take(AttackOptions, options)
    adopted, victim = _rows(rows, source), _victim(model, options)
    return _run(attack_task(ModelOptions(), settings, source.seed), victim, adopted)


def detect(rows: Rows, model: Any, **options: Any) -> Iterator[Row]:
    """As `textadv detect`. `calibrate` is a file, or clean rows."""
    from textadv.tasks import detect_task

    given = options.get("calibrate")
    is_rows = given is not None and not isinstance(given, str | os.PathLike)
    options |= {"calibrate": "<rows>"} if is_rows else {}
    source, settings = _take(InputOptions, options), _take(DetectOptions, options)
    adopted, victim = _rows(rows, source), _victim(model, options)

    def clean() -> Iterator[Row]:
        other = source.of_other_file(str(settings.calibrate))
        return _rows(given or (), other) if is_rows else read_rows(other)

    task = detect_task(ModelOptions(), settings, clean, lambda: victim, source.seed)
    return _run(task, victim, adopted)


def _run(task: Any, victim: Any, rows: Iterator[Row]) -> Iterator[Row]:
    from textadv.execution.pools import here

    return map(dict, here(task, victim).filter(rows))


def judge(rows: Rows, **options: Any) -> Iterator[Row]:
    """As `textadv judge`."""
    from textadv.execution.judging import RowJudge

    source, settings = _take(JudgeInputOptions, options), _take(JudgeOptions, options)
    _no_more(options)
    adopted = _rows(rows, source)
    return map(dict, RowJudge(settings).filter(adopted))


def stats(rows: Rows) -> Row:
    """As `textadv stats`, for one group."""
    from textadv.evaluation.facts import is_train_row
    from textadv.evaluation.stats import evaluate

    return evaluate(_rows(rows, InputOptions(), is_train_row)).groups[0]
