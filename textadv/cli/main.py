"""The `textadv` command: its subcommands and its exit codes."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from textadv import notes
from textadv.cli import (
    attack,
    audit,
    augment,
    detect,
    fetch,
    freq_table,
    judge,
    predict,
    report,
    serve,
    stats,
    survey,
    train,
)
from textadv.cli.flags import Subcommand, command
from textadv.errors import TextadvError
from textadv.options.model import NOT_FOR_TRAINING, OF_SERVICES
from textadv.version import VERSION

app = typer.Typer(
    name="textadv",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"textadv {VERSION}")
        raise typer.Exit


@app.callback()
def _textadv(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the small edits that flip a text classifier, detect them, and resist them.

    \b
    Try: textadv attack --text 'A charming and moving story.'
    Or:  textadv audit -m MODEL test.csv -o audit
    """


def _add(group: typer.Typer, function: Callable[..., None]) -> None:
    group.command(cls=Subcommand)(function)


_add(app, command(audit.audit))
_add(app, command(attack.attack))
_add(app, command(augment.augment, without=["resume"]))
_add(app, command(train.train, without=["model", "evade", "flip", *NOT_FOR_TRAINING]))
_add(app, command(predict.predict))
_add(app, command(judge.judge))
_add(app, command(freq_table.freq_table, without=["resume"]))
_add(app, command(detect.detect))
_add(app, command(stats.stats, without=["resume"]))
_add(app, command(report.report, without=["resume"]))
_add(app, command(fetch.fetch))
_add(app, command(serve.serve, without=OF_SERVICES))
survey_app = typer.Typer(help="The paper's human study.", no_args_is_help=True)
_add(survey_app, command(survey.export, without=["resume"]))
_add(survey_app, command(survey.score, without=["resume"]))
app.add_typer(survey_app, name="survey")


def main() -> None:
    # NumPy's matrices here are tiny, and its idle threads would spin beside torch's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nor may torch's spin for long: the next command in a pipe needs those cores.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    # transformers' imports make so many objects that full collections take over a second.
    gc.set_threshold(700, 10, 1000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="textadv")
    except TextadvError as error:
        notes.complain(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        notes.complain(f"{error.filename or 'the run broke off'}: {error.strerror or error}")
        sys.exit(1)
