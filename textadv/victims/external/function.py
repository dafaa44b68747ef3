"""A victim given as a Python function from a list of texts to class probabilities."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from textadv.errors import RowError, UsageError, one_line
from textadv.language.document import Document
from textadv.signature import fingerprint
from textadv.victims.batching import is_out_of_memory
from textadv.victims.classes import ClassNames
from textadv.victims.scores import Floats, LinearHead, Positions, Scores
from textadv.victims.victim import Victim

# A function's weights cannot be seen, so its answers on these stand for them.
_SAMPLE_TEXTS = [
    "The film was good and I would see it again.",
    "The service was bad, and nobody came to help us.",
    "Shares fell on Monday after the company reported a loss.",
    "She won the game in the last minute.",
    "What is this?",
]
_SMALLEST_PROBABILITY = 1e-30
_WANTED = "return one list of class probabilities a text, as predict_proba does"


def import_function(source: str, name: str) -> Any:
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise UsageError(f"no such file: {source}; check the path in -m FILE.py:NAME")
    # As when Python runs a script: the file's neighbours can be imported.
    sys.path.insert(0, str(Path(source).resolve().parent if is_file else Path.cwd()))
    try:
        with redirect_stdout(sys.stderr):
            spec = is_file and importlib.util.spec_from_file_location("_textadv_victim", source)
            if spec and spec.loader:
                module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(module)
            else:
                module = importlib.import_module(source)
    except Exception as error:
        raise UsageError(
            f"importing {source} failed with {type(error).__name__}: {one_line(error)}; "
            "check that Python itself can run it"
        ) from None
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise UsageError(f"{source} has no {name}; check the name after the colon") from None


class FunctionVictim(Victim):
    """Its text vector is its clipped log-probabilities."""

    def __init__(self, function: Any) -> None:
        owner = getattr(function, "__self__", function)
        self._function: Callable[[list[str]], Any] = getattr(function, "predict_proba", function)
        if not callable(self._function):
            raise UsageError(f"the model is a {type(function).__name__}; give a function")
        try:
            answers = self._probabilities(_SAMPLE_TEXTS, None)
        except RowError as error:
            raise UsageError(f"{error}; it must take a list of texts") from None
        count = answers.shape[1]
        names: Any = getattr(owner, "classes", getattr(owner, "classes_", range(count)))
        super().__init__(ClassNames(range(count)).renamed(list(names)), batch_size=256)
        self.name = f"function@{fingerprint(answers.round(4).tobytes())}"
        self.head = LinearHead.identity(count)
        self.settings["vector"] = "log-probabilities"

    def encode(self, documents: Sequence[Document]) -> list[str]:
        halves = ((document.before, document.text, document.after) for document in documents)
        return [" ".join(half for half in pair if half is not None) for pair in halves]

    def encode_blanked(self, document: Document, positions: Positions) -> list[str]:
        return self.encode([document.without(position) for position in positions.tolist()])

    def run(self, batch: Sequence[str]) -> Scores:
        answers = self._probabilities(batch, len(self.classes))
        logits = np.log(answers.clip(min=_SMALLEST_PROBABILITY))
        return Scores(logits, logits)

    def _probabilities(self, texts: Sequence[str], classes: int | None) -> Floats:
        try:
            with redirect_stdout(sys.stderr):
                result = self._function(list(texts))
        except Exception as error:
            if is_out_of_memory(error):
                raise
            cause = f"{type(error).__name__}: {one_line(error)}"
            raise RowError(f"the model's function failed with {cause}") from None
        try:
            answers = np.array(result.tolist() if hasattr(result, "tolist") else result, float)
        except (TypeError, ValueError):
            raise UsageError(
                f"the model's function returns no table of numbers; {_WANTED}"
            ) from None
        width = answers.shape[1] if answers.ndim == 2 else 0
        if width < 2 or answers.shape != (len(texts), classes or width):
            raise UsageError(
                f"the model's function returns the shape {answers.shape} "
                f"for {len(texts)} texts; {_WANTED}"
            )
        if not np.isfinite(answers).all():
            raise UsageError(f"the model's function returns NaN or infinity; {_WANTED}")
        if answers.min() < 0 or np.abs(answers.sum(1) - 1).max() > 0.01:
            raise UsageError(
                "the model's function returns logits or multi-label scores, which do not add up "
                "to 1; apply a softmax in it"
            )
        return answers
