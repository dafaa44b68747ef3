"""Everything said on standard error: notes, errors and progress."""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_A_LINE = 30
_quiet = False
_said: set[str] = set()


def set_quiet(quiet: bool) -> None:
    global _quiet
    _quiet = quiet
    _said.clear()


def start_afresh() -> None:
    _said.clear()


def is_quiet() -> bool:
    return _quiet


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot drive the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match.group())[1:-1], text)


def complain(message: str) -> None:
    """One line that shows even under `-q`."""
    print(f"textadv: {printable(message)}", file=sys.stderr, flush=True)


def note(message: str) -> None:
    if not _quiet:
        complain(message)


def note_once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        note(message)


def shows_progress() -> bool:
    return not _quiet and sys.stderr.isatty()


def countdown(items: Iterable[Item], title: str, done: int, total: int) -> Iterator[Item]:
    """Progress with the time left. A log gets a line now and then, in place of the bar."""
    started = said = time.monotonic()
    for count, item in enumerate(progress(items, title, total, done), 1):
        yield item
        if not shows_progress() and (now := time.monotonic()) - said > _SECONDS_A_LINE:
            said, left = now, round((now - started) / count * (total - done - count))
            share = (done + count) / total
            note(f"{title}: {share:.0%} done, about {left // 60}:{left % 60:02} left")


def progress(
    items: Iterable[Item], title: str, total: int | None = None, done: int = 0
) -> Iterator[Item]:
    """Yield the items, under a progress bar if standard error is a terminal."""
    if not shows_progress():
        yield from items
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        *([bars.TimeRemainingColumn(), bars.TextColumn("left")] if total else []),
        speed_estimate_period=600,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as display:
        yield from display.track(items, total, done, description=printable(title))
