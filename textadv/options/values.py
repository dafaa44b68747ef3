"""What the option groups share: the forms and the bounds of their values."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from textadv.errors import UsageError

PluginSpec = str | Callable[..., Any]  # A name, FILE.py:NAME or module:NAME; or the thing itself.


def file_of(spec: str) -> str:
    return spec.rpartition(":")[0] if ".py:" in spec else spec


def anchored(spec: str) -> str:
    """With an absolute path, if it has one: workers on a cluster have a folder of their own."""
    return str(Path(spec).absolute()) if Path(file_of(spec)).exists() else spec


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def one_of(options: object, name: str, choices: Sequence[str]) -> None:
    value = getattr(options, name)
    if value is not None and value not in choices:
        raise UsageError(f"unknown {flag(name)} {value!r}; use one of {', '.join(choices)}")


def at_least(options: object, lowest: int, *names: str) -> None:
    for name in names:
        value = getattr(options, name)
        if value is not None and not value >= lowest:
            raise UsageError(f"{flag(name)} is {value}; give {lowest} or more")


def fraction(options: object, name: str, *, up_to_one: bool = False) -> None:
    value = getattr(options, name)
    if value is not None and not (0 < value < 1 or (up_to_one and value == 1)):
        raise UsageError(f"{flag(name)} is {value}; give a fraction between 0 and 1")


def comma_list(value: str | Sequence[str] | None) -> tuple[str, ...]:
    """`'a, b'` from a flag, or `['a', 'b']` from the library."""
    parts = value.split(",") if isinstance(value, str) else value or ()
    return tuple(str(part).strip() for part in parts if str(part).strip())
