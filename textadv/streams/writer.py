"""Rows out: each one flushed whole, to standard output or through `FILE.part`."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from textadv import notes
from textadv.errors import TextadvError, UsageError
from textadv.resources.files import atomic_file
from textadv.streams.decoding import STDIN
from textadv.streams.records import FreshErrorRow, Row, describe_error, to_json


class ErrorTally:
    """Reports and counts the rows that became error rows in this run."""

    def __init__(self, allowed: int) -> None:
        self.count = 0
        self._allowed = allowed

    def see(self, row: Row) -> Row:
        if isinstance(row, FreshErrorRow):
            self.count += 1
            notes.complain(describe_error(row))
        return row

    def watch(self, rows: Iterable[Row]) -> Iterator[Row]:
        return map(self.see, rows)

    def check(self) -> None:
        if self.count > self._allowed:
            rows = "1 row" if self.count == 1 else f"{self.count} rows"
            raise TextadvError(f"{rows} had errors; mend them, or allow them with --max-errors")


def part_of(path: str) -> Path:
    return Path(f"{Path(path).resolve()}.part")


def is_regular(path: str | None) -> bool:
    """False for standard output, pipes and devices, which cannot be renamed into place."""
    if path in (None, "-") or path.startswith("/dev/fd/") or path == "/dev/stdout":
        return False
    return Path(path).is_file() or not Path(path).exists()


def refuse_overwriting(output: str | None, inputs: Iterable[str | None], flag: str = "-o") -> None:
    if output is None or not is_regular(output):
        return
    targets = [target.stat() for target in (Path(output), part_of(output)) if target.exists()]
    for path in inputs:
        if path == STDIN:
            source = os.fstat(0)
        elif path and Path(path).exists():
            source = Path(path).stat()
        else:
            continue
        if any(os.path.samestat(source, target) for target in targets):
            raise UsageError(f"{flag} {output} would overwrite an input; choose another name")


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


@contextmanager
def _descriptor(output: str | None, append: bool) -> Iterator[int]:
    if output is None or output == "-":
        yield sys.stdout.fileno()
        return
    regular = is_regular(output)
    path = part_of(output) if regular else Path(output)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if regular and not append and path.exists() and path.stat().st_size:
            path.replace(f"{path}.old")
            notes.note(f"starting afresh without --resume; the unfinished rows are in {path}.old")
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}; choose another -o") from None
    try:
        yield descriptor
        if regular:
            os.fsync(descriptor)
            _complete(path, Path(output).resolve())
    finally:
        os.close(descriptor)
        if regular and path.exists() and not path.stat().st_size:
            path.unlink()


def _complete(part: Path, final: Path) -> None:
    if final.suffix != ".gz":
        part.replace(final)
        return
    with (
        part.open("rb") as rows,
        atomic_file(final) as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed,
    ):
        shutil.copyfileobj(rows, packed)
    part.unlink()


def write_chunks(chunks: Iterable[bytes], output: str | None, append: bool = False) -> None:
    with _descriptor(output, append) as descriptor:
        for chunk in chunks:
            try:
                _write_all(descriptor, chunk)
            except BrokenPipeError:
                raise
            except OSError as error:
                kept = f"; what is finished is in {output}.part" if is_regular(output) else ""
                raise TextadvError(
                    f"cannot write {output or 'the output'}: {error.strerror}{kept}"
                ) from None


def write_rows(rows: Iterable[Row], output: str | None, append: bool = False) -> None:
    write_chunks((to_json(row) + b"\n" for row in rows), output, append)
