"""Where rows come from, and where they go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from textadv.options.values import at_least


@dataclass(frozen=True)
class InputOptions:
    files: Sequence[str] = ()
    text: Sequence[str] = ()
    label: Sequence[str] = ()
    input_format: str | None = None
    sheet: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    encoding: str | None = None
    no_header: bool = False
    text_field: Sequence[str] = ()
    label_field: str | None = None
    before_field: str | None = None
    after_field: str | None = None
    label_map: str | None = None
    shard: str | None = None
    sample: int | None = None
    limit: int | None = None
    seed: int = 0
    tag: Sequence[str] = ()
    # A user's column under one of these is moved out of the way.
    own_keys: ClassVar[Sequence[str]] = ("attack", "detect", "predict", "train", "error")

    def __post_init__(self) -> None:
        at_least(self, 0, "sample", "limit", "seed")

    def of_other_file(self, path: str) -> "InputOptions":
        """All the rows of a second file, such as `--valid`, with the same columns and labels."""
        whole = replace(self, input_format=None, shard=None, sample=None, limit=None)
        return replace(whole, files=[path], text=(), label=())


class JudgeInputOptions(InputOptions):
    """The judge takes any tool's `attack`, as long as it has a `text`."""

    own_keys = ("judge", "detect", "predict", "train", "error")


class AuditInputOptions(InputOptions):
    own_keys = ("audit", *InputOptions.own_keys)


@dataclass(frozen=True)
class OutputOptions:
    output: str | None = None
    resume: bool = False
    max_errors: int = 0

    def __post_init__(self) -> None:
        at_least(self, 0, "max_errors")
