"""Lookup tables that take seconds to derive. Each is built once and then opens at once."""

import sqlite3
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock

from textadv.notes import note
from textadv.resources.download import cache_folder
from textadv.resources.files import atomic_file


class DerivedTable:
    def __init__(self, name: str, derive: Callable[[], Iterable[tuple[str, Any]]]) -> None:
        """`name` must change whenever what `derive` yields does."""
        path = cache_folder() / f"{name}.sqlite"
        self._lock = threading.Lock()
        try:
            self._database = _open(path)
        except sqlite3.Error:
            with FileLock(f"{path}.lock"):
                try:  # Another process may have built it meanwhile.
                    self._database = _open(path)
                except sqlite3.Error:
                    _build(path, derive())
                    self._database = _open(path)

    def get(self, key: str) -> Any:
        with self._lock:
            found = self._database.execute("SELECT value FROM t WHERE key = ?", (key,)).fetchone()
        return found and orjson.loads(found[0])


def _open(path: Path) -> sqlite3.Connection:
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    database = sqlite3.connect(address, uri=True, check_same_thread=False)
    database.execute(f"PRAGMA mmap_size = {1 << 30}")
    database.execute("SELECT max(key) FROM t")
    return database


def _build(path: Path, entries: Iterable[tuple[str, Any]]) -> None:
    rows = sorted((key, orjson.dumps(value)) for key, value in entries)
    with closing(sqlite3.connect(":memory:")) as database, atomic_file(path) as file:
        database.execute("CREATE TABLE t (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID")
        database.executemany("INSERT INTO t VALUES (?, ?)", rows)
        database.commit()
        file.write(database.serialize())
    note(f"built {path}, once")
