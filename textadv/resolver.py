"""From a name to a method, a source of edits, a check or a victim, ours or a user's."""

import atexit
import ctypes
import functools
import gc
import importlib
import importlib.util
import inspect
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from textadv.errors import RowError, TextadvError, UsageError, one_line
from textadv.signature import fingerprint

_REFERENCE = re.compile(r"(.+\.py|[\w.]+):([^\W\d][\w.]*)")
_GROUPS = {"--method": "textadv.methods", "--edits": "textadv.edits", "--check": "textadv.checks"}
_FROM_MAIN = re.compile(r"(?=.*__(?:mp_)?main__).*?attribute '([\w.]+)'")


class _Aside:
    """Sends all that is printed to standard error: by Python, by C code or by a child process.

    Standard output belongs to the whole process, so its users are counted across threads.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._stream: Any = None
        self._kept: int | None = None
        self._flush_c = ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush

    def _flush(self) -> None:
        for stream in filter(None, (self._stream, sys.__stdout__)):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()
        self._flush_c(None)

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._stream, sys.stdout = sys.stdout, sys.stderr
                self._flush()
                with suppress(OSError):  # A service may have neither stream.
                    os.fstat(2)
                    self._kept = os.dup(1)
                    os.dup2(2, 1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._flush()
                sys.stdout = self._stream
                if self._kept is not None:
                    os.dup2(self._kept, 1)
                    os.close(self._kept)
                    self._kept = None

    def standard_output(self) -> int:
        """The descriptor of the real one."""
        descriptor: int = (self._stream if self._users else sys.stdout).fileno()
        return self._kept if descriptor == 1 and self._kept is not None else descriptor


prints_aside = _Aside()


def cause_of(error: BaseException) -> str:
    """Why a user's code failed."""
    cause = f"{type(error).__name__}: {one_line(error)}"
    if isinstance(error, AttributeError) and (missing := _FROM_MAIN.match(str(error))):
        return (
            f"{cause}. A pickle refers to {missing[1]} in __main__, the script that saved it, and "
            f"here __main__ is another program; move {missing[1]} to a module and save the pickle "
            f"again, or set __main__.{missing[1]} before loading it"
        )
    return cause


class Plugin(NamedTuple):
    flag: str
    name: str
    function: Callable[..., Any]

    @property
    def signed_name(self) -> str:
        return f"{self.name}@{fingerprint(source_of(self.function))}"

    def fault(self, what: str) -> RowError:
        return RowError(f"{self.flag} {self.name} {what}")

    @contextmanager
    def running(self) -> Iterator[None]:
        """Its faults cost one row, and what it prints stays out of the rows."""
        try:
            with prints_aside:
                yield
        except TextadvError:
            raise
        except (Exception, SystemExit) as error:
            raise self.fault(f"failed with {cause_of(error)}") from None


def is_reference(spec: str) -> bool:
    """Whether it is FILE.py:NAME or module:NAME."""
    return bool(_REFERENCE.fullmatch(spec))


def _module(source: str, flag: str) -> Any:
    if not source.endswith(".py"):
        _search_first(Path.cwd())
        return importlib.import_module(source)
    path = Path(source).resolve()
    if not path.is_file():
        raise UsageError(f"no such file: {source}; check the path in {flag} FILE.py:NAME")
    _search_first(path.parent)  # As when Python runs a script: its neighbours can be imported.
    spec = importlib.util.spec_from_file_location(f"_textadv_{fingerprint(bytes(path))}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Not by its loader, whose cached bytecode outlives a change made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def _search_first(folder: Path) -> None:
    if sys.path[:1] != [str(folder)]:
        sys.path.insert(0, str(folder))


def imported(reference: str, flag: str) -> Any:
    atexit.unregister(gc.freeze)  # A user's code may count on the last collection to close a file.
    source, name = reference.rsplit(":", 1)
    arguments, sys.argv = sys.argv, [source]  # Ours are not for a parse_args() at its top.
    try:
        with prints_aside:
            module = _module(source, flag)
    except UsageError:
        raise
    except SystemExit as error:
        raise UsageError(
            f"importing {source} ended in sys.exit({error.code!r:.300}); it is given no arguments, "
            'so put what only a script needs under `if __name__ == "__main__":`'
        ) from None
    except Exception as error:
        cause = cause_of(error)
        hint = "" if _FROM_MAIN.match(str(error)) else "; check that Python itself can run it"
        raise UsageError(f"importing {source} failed with {cause}{hint}") from None
    finally:
        sys.argv = arguments
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise UsageError(f"{source} has no {name}; check the name after the colon") from None


def resolve(spec: Any, flag: str, built_in: Iterable[str]) -> Plugin:
    """A plug-in, given as itself, by reference, or by the name of its entry point."""
    if not isinstance(spec, str):
        name, found = getattr(spec, "__name__", type(spec).__name__), spec
    elif is_reference(spec):
        name, found = spec.rpartition(":")[2], imported(spec, flag)
    else:
        from importlib.metadata import entry_points

        points = entry_points(group=_GROUPS[flag])
        if spec not in points.names:
            known = ", ".join([*built_in, *sorted(points.names), "FILE.py:NAME"])
            raise UsageError(f"unknown {flag} {spec!r}; use {known} or module:NAME")
        name, found = spec, imported(f"{points[spec].module}:{points[spec].attr}", flag)
    if not callable(found):
        raise UsageError(f"{flag} {name} is a {type(found).__name__}; give a function")
    return Plugin(flag, name, found)


def source_of(function: Any) -> bytes:
    """Its whole file, which holds what it calls; else its own code, as in a notebook."""
    if isinstance(function, functools.partial):
        values = [*function.args, *sorted(function.keywords.items())]
        return source_of(function.func) + re.sub(r" at 0x\w+", "", repr(values)).encode()
    function = inspect.unwrap(function)
    function = function if inspect.isroutine(function) else type(function).__call__
    if not (code := getattr(function, "__code__", None)):
        return str(getattr(function, "__qualname__", "")).encode()
    with suppress(OSError):
        return Path(code.co_filename).read_bytes()
    constants = [value for value in code.co_consts if isinstance(value, str | int | float)]
    return bytes(code.co_code) + repr([code.co_names, constants]).encode()
