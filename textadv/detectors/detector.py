"""A calibrated detector, its file, and the `detect` filter."""

import dataclasses
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from textadv.detectors.fgws import Substituter
from textadv.detectors.signals import Signals, feature_count
from textadv.errors import UsageError, one_line
from textadv.language.document import Document
from textadv.language.pool import NO_INDICES
from textadv.options import DETECT_METHODS
from textadv.resources.files import atomic_file, read_versioned
from textadv.signature import fingerprint, signature
from textadv.streams.records import Row, six_decimals, texts_to_judge, to_json
from textadv.victims.scores import Floats
from textadv.victims.victim import Victim

_KIND, _VERSION = "textadv detector", 2
_FIX = "make one with `textadv detect --calibrate CLEAN_FILE --save FILE`"


@dataclasses.dataclass(frozen=True)
class Calibration:
    """All that a detector learns. It holds no model, so it can be saved or sent to a worker."""

    method: str
    model: str
    fpr: float
    threshold: float = 0.0
    deltas: tuple[float, ...] = ()  # The first is the one whose swaps are reported.
    weights: tuple[float, ...] = ()  # Of `Signals.features`, with the intercept last.
    counts: dict[str, int] = dataclasses.field(default_factory=dict, repr=False)
    # A second regression, on the margin alone, for attacks that use no rare words.
    margin_weights: tuple[float, ...] = ()

    def combined(self, features: Floats) -> Floats:
        """The log-odds of either kind of attack, for one text's features or for many."""
        odds: Floats = features @ self.weights[:-1] + self.weights[-1]
        if self.margin_weights:
            slope, intercept = self.margin_weights
            odds = np.logaddexp(odds, slope * features[..., 0] + intercept)
        return odds

    def score(self, signals: Signals) -> float:
        if self.method == "combined":
            score = float(self.combined(signals.features(self.deltas)))
        elif self.method == "fgws":
            score = signals.fgws(self.deltas[0])
        else:
            score = signals.occlusion() if self.method == "occlusion" else signals.confidence()
        return six_decimals(score)

    @cached_property
    def content(self) -> bytes:
        by_count = defaultdict(list)
        for word in sorted(self.counts, key=lambda word: (-self.counts[word], word)):
            by_count[str(self.counts[word])].append(word)
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        fields["counts"] = {count: " ".join(words) for count, words in by_count.items()}
        if not self.margin_weights:  # Its name, a digest of this, then stays what it was.
            del fields["margin_weights"]
        version = _VERSION if self.margin_weights else 1
        return to_json({"kind": _KIND, "version": version, **fields}) + b"\n"

    def save(self, path: str) -> None:
        try:
            with atomic_file(Path(path)) as file:
                file.write(self.content)
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}; change --save") from None

    @staticmethod
    def load(path: str) -> "Calibration":
        saved = read_versioned(Path(path), _KIND, _VERSION, _FIX)
        try:
            loaded = Calibration(
                method=saved["method"],
                model=saved["model"],
                fpr=float(saved["fpr"]),
                threshold=float(saved["threshold"]),
                deltas=tuple(map(float, saved["deltas"])),
                weights=tuple(map(float, saved["weights"])),
                counts={w: int(n) for n, words in saved["counts"].items() for w in words.split()},
                margin_weights=tuple(map(float, saved.get("margin_weights", ()))),
            )
            size = feature_count(len(loaded.deltas)) + 1 if loaded.method == "combined" else 0
            if (
                loaded.method not in DETECT_METHODS
                or len(loaded.weights) != size
                or (loaded.method == "fgws" and not loaded.deltas)
                or len(loaded.margin_weights) not in (0, 2)
                or not np.isfinite(loaded.margin_weights).all()
                or not 0 < loaded.fpr < 1
                or not np.isfinite([loaded.threshold, *loaded.deltas, *loaded.weights]).all()
            ):
                raise ValueError("its settings do not fit its method")
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise UsageError(f"{path} is damaged ({one_line(error)}); {_FIX}") from None
        return loaded


class Detector:
    key = "detect"

    def __init__(self, victim: Victim, calibration: Calibration) -> None:
        if calibration.model not in (victim.name, victim.former_name):
            raise UsageError(
                f"the detector was calibrated on {calibration.model}, and this model is "
                f"{victim.name}; give that model with -m, or calibrate again"
            )
        self.victim, self.calibration = victim, calibration
        self.substituter = Substituter(calibration.counts, victim.vocabulary)
        self.name = f"{calibration.method}@{fingerprint(calibration.content)}"
        self.signature = signature(
            model=victim.name, **victim.settings, detector=self.name, fpr=calibration.fpr
        )
        former = dataclasses.replace(calibration, model=victim.former_name or victim.name)
        self.former_signature = victim.as_formerly(self.signature)
        if former.model != calibration.model:  # A detector is named by its file, and so its model.
            name = f"{former.method}@{fingerprint(former.content)}"
            self.former_signature = self.former_signature.replace(self.name, name)

    def __call__(self, row: Row) -> Row:
        document = Document.of_row(row)
        result: Row = {
            "method": self.calibration.method,
            "model": self.victim.name,
            "gold": self.victim.classes.gold_of(row),
            "threshold": self.calibration.threshold,
            "signature": self.signature,
        }
        for side, text in texts_to_judge(row).items():
            result[side] = self._verdict(document.with_text(text))
        return {**row, self.key: result}

    def _verdict(self, document: Document) -> dict[str, Any]:
        calibration = self.calibration
        signals = Signals(self.victim, document, self.substituter)
        score = calibration.score(signals)
        flagged = score > calibration.threshold
        swaps, logits = NO_INDICES, signals.logits
        if calibration.deltas:
            swaps, logits = signals.substituted(calibration.deltas[0])
        restored = signals.predicted
        if flagged and calibration.method == "fgws":
            restored = int(logits.argmax())
        elif flagged:  # The prediction is distrusted, so the best of the other classes stands.
            restored = next(k for k in np.argsort(-logits).tolist() if k != signals.predicted)
        return {
            "score": score,
            "flagged": flagged,
            "restored": self.victim.classes[restored],
            "edits": [edit.record() for edit in signals.probe.pool.edits(swaps.tolist())],
        }
