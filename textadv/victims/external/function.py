"""A victim given as a Python function from a list of texts to class probabilities."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from textadv.errors import RowError, UsageError, one_line
from textadv.language.document import Document
from textadv.language.words import Span
from textadv.signature import fingerprint
from textadv.victims.batching import is_out_of_memory
from textadv.victims.classes import ClassNames
from textadv.victims.scores import Floats, LinearHead, Scores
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

    def encode_blanked(self, document: Document, spans: Sequence[Span]) -> list[str]:
        return self.encode(list(map(document.without, spans)))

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
