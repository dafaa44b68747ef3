"""A victim given as a Python function from a list of texts to class probabilities."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from textadv.errors import RowError, TextadvError, UsageError
from textadv.language.document import Document
from textadv.language.pool import Pool
from textadv.language.words import Span
from textadv.notes import note
from textadv.resolver import cause_of, prints_aside
from textadv.signature import fingerprint
from textadv.victims.batching import is_out_of_memory
from textadv.victims.classes import ClassNames
from textadv.victims.external.identity import lasting, view_of
from textadv.victims.external.probe import FunctionProbe
from textadv.victims.probe import Meter, Probe
from textadv.victims.scores import Floats, LinearHead, Scores, probabilities
from textadv.victims.victim import Victim

# Stored files name a function by its answers on these, so they never change.
_SAMPLE_TEXTS = [
    "The film was good and I would see it again.",
    "The service was bad, and nobody came to help us.",
    "Shares fell on Monday after the company reported a loss.",
    "She won the game in the last minute.",
    "What is this?",
]
# For a function whose weights cannot be seen, and which knows no English.
_FOREIGN_TEXTS = [
    "Der Film war sehr gut und toll. Très bon. Muy bueno. Очень хорошо. 很好。",
    "Das Essen war schlecht und langweilig. Très mauvais. Muy malo. Очень плохо. 很差。",
]
_REPEATS = 3
_ROUNDING = 1e-4  # Between two answers to the same batch, as probabilities.
_BATCH_ROUNDING = 0.02  # Between two batches, for a model in half precision.
_SMALLEST_PROBABILITY = 1e-30
_WANTED = "return one list of class probabilities a text, as predict_proba does"


class FunctionVictim(Victim):
    """Its text vector is its clipped log-probabilities."""

    def __init__(self, function: Any) -> None:
        owner = getattr(function, "__self__", function)
        self._function: Callable[[list[str]], Any] = getattr(function, "predict_proba", function)
        if not callable(self._function):
            raise UsageError(f"the model is a {type(function).__name__}; give a function")
        self.only_first_wins = True
        try:
            answers = self._probabilities(_SAMPLE_TEXTS, None)
        except RowError as error:
            raise UsageError(f"{error}; it must take a list of texts") from None
        if np.isnan(answers).all():
            raise UsageError(f"the model's function returns NaN or infinity; {_WANTED}")
        count = answers.shape[1]
        names: Any = getattr(owner, "classes", getattr(owner, "classes_", range(count)))
        super().__init__(ClassNames(range(count)).renamed(list(names)), batch_size=256)
        self.former_name = f"function@{fingerprint(answers.round(4).tobytes())}"
        self.name = f"function@{self._identity(owner, answers)}"
        self.head = LinearHead.identity(count)
        self.settings["vector"] = "log-probabilities"

    def _identity(self, owner: Any, sampled: Floats) -> str:
        """From its answers and what can be seen of it. On the way, chance in them is noticed."""
        answers = np.vstack([np.nan_to_num(sampled), self._tried(_FOREIGN_TEXTS)])
        seen = getattr(owner, "textadv_identity", self._function)
        before = view_of(seen)
        for _ in range(_REPEATS):
            again = np.vstack([self._tried(_SAMPLE_TEXTS), self._tried(_FOREIGN_TEXTS)])
            if np.abs(again - answers).max() > _ROUNDING:
                self._notice_chance()
        self._tried([f"Number {secrets.token_hex(8)}"])  # New to any cache, which thus shows.
        said = b"" if self.is_random else (answers.round(4) + 0.0).tobytes()
        return fingerprint(said, lasting(before, view_of(seen)))

    def _tried(self, texts: Sequence[str]) -> Floats:
        """These texts are not the user's, so the function need not take them."""
        try:
            return np.nan_to_num(self._probabilities(texts, len(self.classes)))
        except (RowError, UsageError):
            return np.zeros((len(texts), len(self.classes)))

    def _notice_chance(self) -> None:
        if not self.is_random:
            note(
                "the model's function answers at random: the same text gets other scores when "
                "asked again. A flip counts only if it holds on every repeat, and no row counts as "
                "robust; turn off dropout and sampling"
            )
        self.is_random = True

    def compare(self, earlier: Scores, again: Scores) -> None:
        change = probabilities(earlier.logits) - probabilities(again.logits)
        if np.abs(change).max() > _BATCH_ROUNDING:
            self._notice_chance()

    def encode(self, documents: Sequence[Document]) -> list[str]:
        halves = ((document.before, document.text, document.after) for document in documents)
        return [" ".join(half for half in pair if half is not None) for pair in halves]

    def encode_blanked(self, document: Document, spans: Sequence[Span]) -> list[str]:
        return self.encode(list(map(document.without, spans)))

    def probe(self, pool: Pool, meter: Meter) -> Probe:
        return FunctionProbe(self, pool, meter)

    def run(self, batch: Sequence[str]) -> Scores:
        answers = self._probabilities(batch, len(self.classes))
        if len(broken := np.flatnonzero(np.isnan(answers[:, 0]))):
            raise RowError(
                f"the model's function returns NaN or infinity for {batch[broken[0]][:80]!r}; "
                "make it return probabilities for every text"
            )
        logits = np.log(answers.clip(min=_SMALLEST_PROBABILITY))
        return Scores(logits, logits)

    def _call(self, texts: Sequence[str]) -> Any:
        try:
            with prints_aside:
                return self._function(list(texts))
        except SystemExit as error:
            raise TextadvError(
                f"the model's function called sys.exit({error.code!r:.300}); "
                "make it return, or raise an exception for a text that it cannot take"
            ) from None
        except Exception as error:
            if is_out_of_memory(error):
                raise
            raise RowError(f"the model's function failed with {cause_of(error)}") from None

    def _probabilities(self, texts: Sequence[str], classes: int | None) -> Floats:
        """A text's row is all NaN if any of it is not a number."""
        result = self._call(texts)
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
        answers[~np.isfinite(answers).all(1)] = np.nan
        if (answers < 0).any() or (np.abs(answers.sum(1) - 1) > 0.01).any():
            raise UsageError(
                "the model's function returns logits or multi-label scores, which do not add up "
                "to 1; apply a softmax in it"
            )
        if self.only_first_wins and (np.diff(answers) > 0).any():
            self.only_first_wins = False
        return answers
