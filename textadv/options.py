"""The option groups. A field is a flag of the same name, and a keyword of the library."""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from textadv.errors import UsageError

DEFAULT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MIN_VALIDITY = 0.6
DETECT_METHODS = ("combined", "fgws", "occlusion", "confidence")
DTYPES = ("auto", "float32", "float64", "bfloat16", "float16")


PluginSpec = str | Callable[..., Any]  # A name, FILE.py:NAME or module:NAME; or the thing itself.


def _file_of(spec: str) -> str:
    return spec.rpartition(":")[0] if ".py:" in spec else spec


def anchored(spec: str) -> str:
    """With an absolute path, if it has one: workers on a cluster have a folder of their own."""
    return str(Path(spec).absolute()) if Path(_file_of(spec)).exists() else spec


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _one_of(options: object, name: str, choices: Sequence[str]) -> None:
    value = getattr(options, name)
    if value is not None and value not in choices:
        raise UsageError(f"unknown {_flag(name)} {value!r}; use one of {', '.join(choices)}")


def _at_least(options: object, lowest: int, *names: str) -> None:
    for name in names:
        value = getattr(options, name)
        if value is not None and not value >= lowest:
            raise UsageError(f"{_flag(name)} is {value}; give {lowest} or more")


def _fraction(options: object, name: str, *, up_to_one: bool = False) -> None:
    value = getattr(options, name)
    if value is not None and not (0 < value < 1 or (up_to_one and value == 1)):
        raise UsageError(f"{_flag(name)} is {value}; give a fraction between 0 and 1")


def comma_list(value: str | Sequence[str] | None) -> tuple[str, ...]:
    """`'a, b'` from a flag, or `['a', 'b']` from the library."""
    parts = value.split(",") if isinstance(value, str) else value or ()
    return tuple(str(part).strip() for part in parts if str(part).strip())


@dataclass(frozen=True)
class InputOptions:
    files: Sequence[str] = ()
    text: Sequence[str] = ()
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
        _at_least(self, 0, "sample", "limit", "seed")

    def of_other_file(self, path: str) -> "InputOptions":
        """All the rows of a second file, such as `--valid`, with the same columns and labels."""
        return replace(
            self, files=[path], text=(), input_format=None, shard=None, sample=None, limit=None
        )


class JudgeInputOptions(InputOptions):
    """The judge takes any tool's `attack`, as long as it has a `text`."""

    own_keys = ("judge", "detect", "predict", "train", "error")


@dataclass(frozen=True)
class OutputOptions:
    output: str | None = None
    resume: bool = False
    max_errors: int = 0

    def __post_init__(self) -> None:
        _at_least(self, 0, "max_errors")


@dataclass(frozen=True)
class ModelOptions:
    model: str | None = None
    device: str = "auto"
    dtype: str = "auto"
    batch_size: int | None = None
    classes: str | Sequence[str] | None = None
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        _one_of(self, "dtype", DTYPES)
        _at_least(self, 1, "batch_size")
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
        _at_least(self, 1, "jobs")
        if self.cluster and self.jobs > 1:
            raise UsageError("--jobs and --cluster both choose the workers; give one of them")


@dataclass(frozen=True)
class AttackOptions:
    method: PluginSpec = "geometry"
    synonyms: str = "natural"
    max_edits: int = 50
    max_rate: float | None = None
    max_queries: int | None = None
    min_confidence: float | None = None
    target: str | None = None
    protect: str | Sequence[str] | None = None
    rank_once: bool = False
    fluency: str | None = None
    evade: str | None = None
    edits: PluginSpec | Sequence[PluginSpec] = "synonyms"
    check: Sequence[PluginSpec] = ()
    min_validity: float | None = None

    def __post_init__(self) -> None:
        _at_least(self, 0, "max_edits")
        _at_least(self, 1, "max_queries")
        _fraction(self, "max_rate", up_to_one=True)
        _fraction(self, "min_confidence")
        if self.min_validity != 0:
            _fraction(self, "min_validity")
        if self.rank_once and self.method != "geometry":
            raise UsageError("--rank-once belongs to --method geometry; drop one of them")
        if not self.sources:
            raise UsageError("--edits is empty; give synonyms, masked or FILE.py:NAME")
        if self.synonyms != "natural" and "synonyms" not in self.sources:
            raise UsageError(
                "--synonyms needs synonyms among the --edits; add it, or drop the flag"
            )

    @property
    def sources(self) -> list[PluginSpec]:
        """What `edits` names, each once."""
        given = [self.edits] if isinstance(self.edits, str) or callable(self.edits) else self.edits
        specs = (comma_list(spec) if isinstance(spec, str) else [spec] for spec in given)
        return list(dict.fromkeys(itertools.chain.from_iterable(specs)))

    @property
    def files(self) -> list[str]:
        """Those that it may read."""
        specs = (self.method, self.synonyms, self.evade, *self.sources, *self.check)
        return [_file_of(spec) for spec in specs if isinstance(spec, str)]

    def anchored(self) -> "AttackOptions":
        def plugin(spec: PluginSpec) -> PluginSpec:
            return anchored(spec) if isinstance(spec, str) and ".py:" in spec else spec

        is_named = self.synonyms in ("natural", "wordnet")
        return replace(
            self,
            method=plugin(self.method),
            synonyms=self.synonyms if is_named else anchored(self.synonyms),
            fluency=self.fluency and anchored(self.fluency),
            evade=self.evade and anchored(self.evade),
            edits=list(map(plugin, self.sources)),
            check=list(map(plugin, self.check)),
        )


@dataclass(frozen=True)
class DetectOptions:
    method: str | None = None
    freq: str | None = None
    calibrate: str | None = None
    fpr: float | None = None
    save: str | None = None
    detector: str | None = None

    def __post_init__(self) -> None:
        _one_of(self, "method", DETECT_METHODS)
        _fraction(self, "fpr")
        if self.detector is not None:
            for name in ("method", "freq", "calibrate", "fpr", "save"):
                if getattr(self, name) is not None:
                    raise UsageError(f"--detector holds its own settings; drop {_flag(name)}")
        elif self.calibrate is None:
            raise UsageError(
                "a detector needs a threshold; give --calibrate CLEAN_FILE, "
                "or --detector FILE for one that was saved with --save"
            )
        elif self.method == "fgws" and self.freq is None:
            raise UsageError("fgws needs --freq TABLE; make one with `textadv freq-table`")


@dataclass(frozen=True)
class TrainOptions:
    arch: str | None = None
    from_model: str | None = None
    vectors: str | None = None
    valid: str | None = None
    epochs: int | None = None
    lr: float | None = None
    max_length: int | None = None
    vocab_size: int | None = None
    adversarial: bool = False
    attack_sample: int | None = None

    def __post_init__(self) -> None:
        _at_least(self, 1, "epochs", "max_length", "vocab_size", "attack_sample")
        _fraction(self, "lr", up_to_one=True)
        if (self.arch is None) == (self.from_model is None):
            raise UsageError("give either --arch cnn|lstm|HUB_ID or --from MODEL")
        if self.arch not in ("cnn", "lstm") and (self.vectors or self.vocab_size):
            raise UsageError("--vectors and --vocab-size build a new --arch cnn or lstm; drop them")
        if self.attack_sample and not self.adversarial:
            raise UsageError("--attack-sample needs --adversarial")
