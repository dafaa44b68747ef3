"""The flags of the option groups, each with one name and one meaning for every command."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from textadv import notes
from textadv.errors import NoInputError
from textadv.options import PluginSpec


def _option(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


_FLAGS: dict[str, Any] = {
    "files": typer.Argument(metavar="[FILE]...", help="Inputs in order; none or - reads stdin."),
    "text": _option("SENTENCE", "An input row; may be repeated."),
    "input_format": _option(
        "FORMAT", "jsonl, json, csv, tsv, xlsx, parquet, lines, fasttext or label-first."
    ),
    "sheet": _option("NAME", "The sheet of a workbook."),
    "delimiter": _option("C", "What separates a table's cells."),
    "quote": _option("C", "What encloses a table's cells."),
    "encoding": _option("NAME", "The input's encoding, such as cp1252 or shift_jis."),
    "no_header": _option(None, "A table's first row is data.", "--no-header"),
    "text_field": _option("FIELD", "Column name, or number from 1; repeat to join several."),
    "label_field": _option("FIELD", "Column name, or number from 1."),
    "before_field": _option("FIELD", "Fixed half of a sentence pair, given before the text."),
    "after_field": _option("FIELD", "Fixed half of a sentence pair, given after the text."),
    "label_map": _option("OLD=NEW,...", "Rename the input's labels; an empty NEW means no label."),
    "shard": _option("I/N", "Take every Nth row from row I, counted from 0."),
    "sample": _option("N", "Take N rows at random."),
    "limit": _option("N", "Take the first N rows."),
    "seed": _option("N", "Seed of everything random."),
    "tag": _option("KEY=VALUE", "Add to each row's tags; may be repeated."),
    "output": _option("PATH", "Write here, not to standard output.", "-o", "--output"),
    "resume": _option(None, "Go on from where an interrupted run with -o stopped.", "--resume"),
    "max_errors": _option("N", "Exit 0 with up to N error rows."),
    "model": _option("MODEL", "Folder, hub id, FILE.py:NAME or module:NAME.", "-m", "--model"),
    "device": _option("NAME", "auto, cpu, cuda[:N] or mps."),
    "dtype": _option("TYPE", "auto, float32, float64, bfloat16 or float16."),
    "batch_size": _option("N", "Texts in one model call."),
    "classes": _option("A,B,...", "Names of the model's outputs, in order."),
    "trust_remote_code": _option(None, "Run code that comes with a model.", "--trust-remote-code"),
    "jobs": _option("N", "Worker processes, spread over the GPUs if there are any."),
    "cluster": _option("ADDRESS", "Run on the workers of this Dask scheduler."),
    "AttackOptions.method": _option("NAME", "geometry, steepest, pwws or FILE.py:NAME."),
    "edits": _option("KIND,...", "synonyms, masked, or your own as FILE.py:NAME."),
    "check": _option("FILE.py:NAME", "Count only texts that this accepts; may be repeated."),
    "synonyms": _option("SOURCE", "natural, wordnet, or a JSONL file of your own."),
    "min_validity": _option("P", "Count only texts that the judge rates at least P; 0 is off."),
    "max_edits": _option("N", "Make at most N edits."),
    "max_rate": _option("F", "Edit at most this fraction of the words, rounded down."),
    "max_queries": _option("N", "Score at most N texts a row."),
    "min_confidence": _option("P", "Go on until the wrong class is this probable."),
    "target": _option("LABEL", "Count only a flip to this class."),
    "protect": _option("WORD,...", "Never edit these words, in any case."),
    "rank_once": _option(None, "geometry: rank the words once, not at each edit.", "--rank-once"),
    "fluency": _option("MASKED_LM", "Drop edits that this masked model finds out of place."),
    "evade": _option("FILE", "Count only flips that this saved detector does not flag."),
    "DetectOptions.method": _option("NAME", "combined (default), fgws, occlusion or confidence."),
    "freq": _option("TABLE", "Word counts from freq-table."),
    "calibrate": _option("CLEAN_FILE", "Set the threshold on this clean text."),
    "fpr": _option("F", "Wanted false-positive rate; 0.1 by default."),
    "save": _option("FILE", "Save the calibrated detector."),
    "detector": _option("FILE", "Use a saved detector."),
    "arch": _option("NAME", "cnn, lstm, or a Hugging Face folder or hub id to fine-tune."),
    "from_model": _option("MODEL", "Go on training this model.", "--from"),
    "vectors": _option("GLOVE", "Word vectors as GloVe text, plain or gzipped."),
    "valid": _option("FILE", "Held-out rows; by default a part of the input."),
    "epochs": _option("N", "Passes over the rows."),
    "lr": _option("F", "Learning rate."),
    "max_length": _option("N", "Tokens that the model reads; 600 by default."),
    "vocab_size": _option("N", "Most frequent words to keep; 60000 by default."),
    "adversarial": _option(None, "Add each epoch's successful attacks.", "--adversarial"),
    "attack_sample": _option("N", "Attack only N training rows an epoch."),
}
By = Annotated[
    list[str] | None, _option("DOTTED.PATH", "Group the rows by this field; may be repeated.")
]
_QUIET = _option(None, "No progress or notes; errors still show.", "-q", "--quiet")
_FLAG_TYPES: dict[Any, Any] = {
    Sequence[str]: list[str] | None,
    str | Sequence[str] | None: str | None,
    PluginSpec: str,
    PluginSpec | Sequence[PluginSpec]: str,
    Sequence[PluginSpec]: list[str] | None,
}


def _parameter(name: str, kind: Any, flag: Any, default: Any) -> inspect.Parameter:
    annotation = Annotated[_FLAG_TYPES.get(kind, kind), flag]  # type: ignore[valid-type]
    default = None if default == () else default
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default
    )


class NotingRepeats(TyperCommand):
    """A flag that takes one value keeps its last, as a Makefile may intend; the user is told."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        ctx.meta["repeated"] = [
            max(flag.opts, key=len)
            for flag in dict.fromkeys(given)
            if given.count(flag) > 1 and not flag.multiple and not getattr(flag, "is_flag", True)
        ]
        return super().parse_args(ctx, args)


def command(function: Callable[..., None], without: Sequence[str] = ()) -> Callable[..., None]:
    """Spread each parameter that is an option group into its flags, and add `-q`."""
    groups: dict[str, Any] = {}
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("context", keyword, annotation=typer.Context)]
    for name, parameter in inspect.signature(function).parameters.items():
        group: Any = parameter.annotation
        if not hasattr(group, "__dataclass_fields__"):
            parameters.append(parameter.replace(kind=keyword))
            continue
        groups[name] = group
        for field in dataclasses.fields(group):
            if field.name not in without:
                flag = _FLAGS.get(f"{group.__name__}.{field.name}") or _FLAGS[field.name]
                parameters.append(_parameter(field.name, field.type, flag, field.default))
    parameters.append(_parameter("quiet", bool, _QUIET, False))

    @functools.wraps(function)
    def run(context: typer.Context, quiet: bool, **values: Any) -> None:
        from textadv.streams.outputs import claim_output

        notes.set_quiet(quiet)
        for flag in context.meta["repeated"]:
            notes.note(f"{flag} is given more than once; only the last counts")
        for name, group in groups.items():
            given = {f.name: values.pop(f.name, None) for f in dataclasses.fields(group)}
            values[name] = group(**{k: v for k, v in given.items() if v is not None})
        try:
            with claim_output(values["output"].output if "output" in groups else None):
                function(**values)
        except NoInputError:
            print(context.get_help(), end="\n\n", file=sys.stderr)
            raise
        except BrokenPipeError:
            raise typer.Exit(141) from None

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
