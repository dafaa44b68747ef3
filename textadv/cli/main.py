"""The `textadv` command: its subcommands and its exit codes."""

import os
import sys
from typing import Annotated

import typer

from textadv import notes
from textadv.cli import train
from textadv.cli.flags import command
from textadv.errors import TextadvError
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
    """Find the few word swaps that flip a text classifier, detect them, and resist them."""


app.command()(command(train.train, without=["model", "evade"]))


def main() -> None:
    try:
        app(prog_name="textadv")
    except TextadvError as error:
        notes.complain(str(error))
        sys.exit(error.exit_code)
