"""Which model, and where it runs."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from textadv.errors import UsageError
from textadv.options.values import at_least, comma_list, flag, fraction, one_of

DEFAULT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DTYPES = ("auto", "float32", "float64", "bfloat16", "float16")
TASKS = ("zero-shot", "prompt", "similarity")
APIS = ("hf", "openai", "mlflow", "kserve")
THRESHOLD = 0.5
OF_SERVICES = (
    *("api", "request", "response", "header", "served_model"),
    *("concurrency", "rate", "timeout", "max_calls"),
)
NOT_FOR_TRAINING = ("task", "prompt", "multi_label", "threshold", *OF_SERVICES)

_ADDRESS = re.compile(r"\s*[a-z][a-z0-9+.-]+://", re.IGNORECASE)


@dataclass(frozen=True)
class ModelOptions:
    model: str | None = field(default=None, repr=False)  # An address may hold a secret.
    device: str = "auto"
    dtype: str = "auto"
    batch_size: int | None = None
    classes: str | Sequence[str] | None = None
    trust_remote_code: bool = False
    multi_label: bool = False
    threshold: float | None = None
    task: str | None = None
    prompt: str | None = None
    api: str | None = None
    request: str | None = field(default=None, repr=False)
    response: str | None = None
    header: Sequence[str] = field(default=(), repr=False)
    served_model: str | None = None
    concurrency: int | None = None
    rate: float | None = None
    timeout: float | None = None
    max_calls: int | None = None

    def __post_init__(self) -> None:
        one_of(self, "dtype", DTYPES)
        one_of(self, "task", TASKS)
        one_of(self, "api", APIS)
        at_least(self, 1, "batch_size", "concurrency", "max_calls")
        fraction(self, "threshold")
        for name in ("rate", "timeout"):
            if (value := getattr(self, name)) is not None and not 1e-4 <= value <= 1e6:
                shown = value if math.isfinite(value) else "no number"
                raise UsageError(f"{flag(name)} is {shown}; give a number from 0.0001 to a million")
        if self.model == "":  # An unset shell variable must not turn into the default model.
            raise UsageError("-m is empty; give a model folder, a hub id or FILE.py:NAME")

    @property
    def is_default(self) -> bool:
        return not self.model and not os.environ.get("TEXTADV_MODEL")

    @property
    def spec(self) -> str:
        return self.model or os.environ.get("TEXTADV_MODEL") or DEFAULT_MODEL

    @property
    def is_service(self) -> bool:
        return bool(_ADDRESS.match(self.spec))

    def given(self, *names: str) -> list[str]:
        """The flags, among these, that are not at their default."""
        return [flag(name) for name in names if getattr(self, name) != getattr(ModelOptions, name)]

    @property
    def described_classes(self) -> dict[str, str]:
        """By name, the words that stand for each class before a model: NAME or NAME=WORDS."""
        parts = comma_list(self.classes)
        if isinstance(self.classes, str) and parts and "=" in parts[0]:  # Words may hold commas.
            parts = comma_list(re.split(r",(?=[^,=]*=)", self.classes))
        pairs = [[half.strip() for half in part.split("=", 1)] for part in parts]
        described = {pair[0]: pair[-1] for pair in pairs}
        distinct = {words.casefold() for words in described.values()}
        if len(distinct) < max(len(pairs), 2 - self.multi_label) or not all(map(all, pairs)):
            raise UsageError(
                "this model needs its classes in words, two or more that differ; give "
                "--classes negative,positive, or --classes 'NAME=WORDS,NAME=WORDS'"
            )
        return described


@dataclass(frozen=True)
class WorkerOptions:
    jobs: int = 1
    cluster: str | None = None

    def __post_init__(self) -> None:
        at_least(self, 1, "jobs")
        if self.cluster and self.jobs > 1:
            raise UsageError("--jobs and --cluster both choose the workers; give one of them")
