"""Which model, and where it runs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from textadv.errors import UsageError
from textadv.options.values import at_least, one_of

DEFAULT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DTYPES = ("auto", "float32", "float64", "bfloat16", "float16")


@dataclass(frozen=True)
class ModelOptions:
    model: str | None = None
    device: str = "auto"
    dtype: str = "auto"
    batch_size: int | None = None
    classes: str | Sequence[str] | None = None
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        one_of(self, "dtype", DTYPES)
        at_least(self, 1, "batch_size")
        if self.model == "":  # An unset shell variable must not turn into the default model.
            raise UsageError("-m is empty; give a model folder, a hub id or FILE.py:NAME")

    @property
    def is_default(self) -> bool:
        return not self.model and not os.environ.get("TEXTADV_MODEL")

    @property
    def spec(self) -> str:
        return self.model or os.environ.get("TEXTADV_MODEL") or DEFAULT_MODEL


@dataclass(frozen=True)
class WorkerOptions:
    jobs: int = 1
    cluster: str | None = None

    def __post_init__(self) -> None:
        at_least(self, 1, "jobs")
        if self.cluster and self.jobs > 1:
            raise UsageError("--jobs and --cluster both choose the workers; give one of them")
