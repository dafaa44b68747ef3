"""The input of any command."""

import sys
from collections.abc import Callable, Iterator

from textadv.errors import NoInputError
from textadv.options import InputOptions
from textadv.streams.reader import read_rows
from textadv.streams.records import Row
from textadv.streams.textattack_log import import_textattack


def is_waiting_for_terminal(source: InputOptions) -> bool:
    return not source.files and not source.text and (sys.stdin is None or sys.stdin.isatty())


def read_input(
    source: InputOptions, textless: Callable[[Row], bool] | None = None
) -> Iterator[Row]:
    if is_waiting_for_terminal(source):
        raise NoInputError("no input; name a file, pipe rows in, or give --text")
    return read_rows(source, import_textattack, textless)
