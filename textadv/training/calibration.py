"""Tune a detector on attacks of clean text, and set its threshold on that text."""

import dataclasses
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from textadv.attacks.runner import Attacker
from textadv.detectors.detector import Calibration
from textadv.detectors.fgws import Substituter, relevant_counts
from textadv.detectors.frequencies import read_table
from textadv.detectors.signals import Signals
from textadv.errors import RowError, UsageError
from textadv.language.document import Document
from textadv.notes import note, progress
from textadv.options import AttackOptions, DetectOptions
from textadv.streams.records import Row, adversarial_text, describe_error, six_decimals
from textadv.victims.scores import Floats
from textadv.victims.victim import Victim

# Attacks that stop at the boundary teach only "low confidence"; confident ones teach the rest.
_TUNING_ATTACKS = [
    AttackOptions(method=method, synonyms="wordnet", min_confidence=confidence)
    for confidence in (None, 0.85, 0.99)
    for method in ("geometry", "pwws")
]
_FPR = 0.1
_TUNING_ROWS_CHEAP, _TUNING_ROWS_DEAR = 2000, 240
_FEWEST_ROWS, _FEWEST_ATTACKS = 30, 10
_PERCENTILES = (50, 70, 80, 90, 95, 97, 99)
_WIDE_PERCENTILE = 99.5


def threshold_for(clean_scores: Sequence[float], fpr: float) -> float:
    """A fresh clean score is above this with probability at most `fpr`, ties or no ties."""
    rank = math.ceil(round((1 - fpr) * (len(clean_scores) + 1), 9))
    return sorted(clean_scores)[min(rank, len(clean_scores)) - 1]


def prepare_calibration(
    options: DetectOptions, clean: Iterable[Row], seed: int
) -> Callable[[Victim], Calibration]:
    """Reads and checks the files now, before a model is loaded for nothing."""
    counts = None if options.freq is None else read_table(options.freq)
    fpr, method = options.fpr or _FPR, options.method or "combined"
    rows = []
    for row in clean:
        if "error" in row:
            note(f"{describe_error(row)} (left out of the calibration)")
        else:
            rows.append(row)
    needed = max(_FEWEST_ROWS, math.ceil(2 / fpr))
    if len(rows) < needed:
        raise UsageError(
            f"--calibrate has {len(rows)} usable rows, and --fpr {fpr} needs at least {needed}; "
            "give more clean text"
        )
    if (spread := 1.96 * math.sqrt(fpr * (1 - fpr) / len(rows))) > fpr / 3:
        note(f"with {len(rows)} calibration rows the false-positive rate is {fpr} ± {spread:.2g}")

    def calibrate(victim: Victim) -> Calibration:
        result = _calibrate(victim, list(map(Document.of_row, rows)), method, counts, fpr, seed)
        if options.save is not None:
            result.save(options.save)
        return result

    return calibrate


def _calibrate(
    victim: Victim,
    documents: Sequence[Document],
    method: str,
    counts: Mapping[str, int] | None,
    fpr: float,
    seed: int,
) -> Calibration:
    result = Calibration(method, victim.name, fpr)
    if counts and method in ("fgws", "combined"):
        result = dataclasses.replace(result, counts=relevant_counts(counts))
    substituter = Substituter(result.counts, victim.vocabulary)

    def read(texts: Sequence[Document], title: str) -> Iterator[Signals]:
        return (Signals(victim, text, substituter) for text in progress(texts, title, len(texts)))

    if method in ("fgws", "combined"):
        originals, attacked = _attacked(victim, documents, seed)
        if counts:
            values = list(counts.values())
            deltas = sorted({float(np.percentile(values, p)) + 0.5 for p in _PERCENTILES})
            clean, adversarial = (
                np.array([[signals.fgws(d) for d in deltas] for signals in read(texts, "tuning")])
                for texts in (originals, attacked)
            )
            best = deltas[_best_column(clean, adversarial, fpr)]
            wide = float(np.percentile(values, _WIDE_PERCENTILE)) + 0.5
            result = dataclasses.replace(
                result, deltas=(best,) if method == "fgws" else (best, wide)
            )
        if method == "combined":
            clean, adversarial = (
                np.array([signals.features(result.deltas) for signals in read(texts, "tuning")])
                for texts in (documents, attacked)
            )
            result = dataclasses.replace(result, weights=_regression(clean, adversarial))
            scores = [
                six_decimals(score) for score in clean @ result.weights[:-1] + result.weights[-1]
            ]
            return dataclasses.replace(result, threshold=threshold_for(scores, fpr))
    scores = [result.score(signals) for signals in read(documents, "calibrating")]
    return dataclasses.replace(result, threshold=threshold_for(scores, fpr))


def _attacked(
    victim: Victim, documents: Sequence[Document], seed: int
) -> tuple[list[Document], list[Document]]:
    """The originals that were broken, and what they became. No label is needed."""
    is_cheap = Signals(victim, documents[0], None).probe.moves_are_cheap
    most = _TUNING_ROWS_CHEAP if is_cheap else _TUNING_ROWS_DEAR
    chosen = random.Random(seed).sample(list(documents), min(most, len(documents)))
    attackers = itertools.cycle([Attacker(victim, options) for options in _TUNING_ATTACKS])
    originals, attacked = [], []
    for document in progress(chosen, "attacking", len(chosen)):
        row = {"text": document.text, "text_before": document.before, "text_after": document.after}
        try:
            text = adversarial_text(next(attackers)(row))
        except RowError:
            continue
        if text is not None:
            originals.append(document)
            attacked.append(document.with_text(text))
    if len(attacked) < _FEWEST_ATTACKS:
        raise UsageError(
            f"only {len(attacked)} attacks on the calibration text succeeded, and tuning needs "
            f"{_FEWEST_ATTACKS}; give more rows, or use --method occlusion, which needs none"
        )
    return originals, attacked


def _best_column(clean: Floats, adversarial: Floats, fpr: float) -> int:
    """The setting that catches most at the wanted false-positive rate."""
    thresholds = [threshold_for(column.tolist(), fpr) for column in clean.T]
    return int((adversarial > thresholds).mean(0).argmax())


def _regression(clean: Floats, adversarial: Floats) -> tuple[float, ...]:
    from sklearn.linear_model import LogisticRegression

    features = np.vstack([clean, adversarial])
    mean, spread = features.mean(0), features.std(0) + 1e-6
    is_adversarial = np.arange(len(features)) >= len(clean)
    fitted = LogisticRegression(class_weight="balanced", max_iter=2000)
    fitted.fit((features - mean) / spread, is_adversarial)
    weights = fitted.coef_[0] / spread
    return tuple(map(six_decimals, [*weights, fitted.intercept_[0] - weights @ mean]))
