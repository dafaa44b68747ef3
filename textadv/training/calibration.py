"""Tune a detector on attacks of clean text, and set its threshold on that text."""

import dataclasses
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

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
from textadv.victims.external.function import FunctionVictim
from textadv.victims.scores import Floats
from textadv.victims.victim import Victim

# Attacks that stop at the boundary teach only "low confidence"; confident ones teach the rest.
# Natural ones use no rare words, and so teach that low confidence must still count.
_NATURAL_ATTACKS = [AttackOptions(method=method) for method in ("geometry", "steepest")]
_TUNING_ATTACKS = [
    *(
        AttackOptions(method=method, synonyms="wordnet", min_confidence=confidence)
        for confidence in (None, 0.85, 0.99)
        for method in ("geometry", "pwws")
    ),
    *_NATURAL_ATTACKS,
]
# In log-odds. Rare words give an attack away easily, so natural ones get more false positives.
_NATURAL_LEAD = 1.0
_FOLDS = 5
_FPR = 0.1
_TUNING_ROWS_CHEAP, _TUNING_ROWS_DEAR = 2000, 240
_FEWEST_ROWS, _FEWEST_ATTACKS = 30, 10
_PERCENTILES = (50, 70, 80, 90, 95, 97, 99)
_WIDE_PERCENTILE = 99.5


class _Attack(NamedTuple):
    row: int
    document: Document
    is_natural: bool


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
        result = _calibrate(victim, _scorable(victim, rows), method, counts, fpr, seed)
        if options.save is not None:
            result.save(options.save)
        return result

    return calibrate


def _scorable(victim: Victim, rows: Sequence[Row]) -> list[Document]:
    """A function may fail on one text, which must not end the run."""
    documents = []
    for row in rows:
        try:
            document = Document.of_row(row)
            if isinstance(victim, FunctionVictim):
                victim.score([document])
            documents.append(document)
        except RowError as error:
            note(f"row {row.get('id')}: {error} (left out of the calibration)")
    if len(documents) < _FEWEST_ROWS:
        raise UsageError(f"the model scores only {len(documents)} calibration rows; mend it")
    return documents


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
        attacks = _attacked(victim, documents, seed, with_natural=method == "combined")
        originals = [documents[attack.row] for attack in attacks]
        attacked = [attack.document for attack in attacks]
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
            result, held_out = _cross_fitted(result, clean, adversarial, attacks)
            threshold = threshold_for(list(map(six_decimals, held_out)), fpr)
            return dataclasses.replace(result, threshold=threshold)
    scores = [result.score(signals) for signals in read(documents, "calibrating")]
    return dataclasses.replace(result, threshold=threshold_for(scores, fpr))


def _attacked(
    victim: Victim, documents: Sequence[Document], seed: int, with_natural: bool
) -> list[_Attack]:
    """The successes. No label is needed."""
    is_cheap = Signals(victim, documents[0], None).probe.moves_are_cheap
    most = _TUNING_ROWS_CHEAP if is_cheap else _TUNING_ROWS_DEAR
    chosen = random.Random(seed).sample(range(len(documents)), min(most, len(documents)))
    kinds = [kind for kind in _TUNING_ATTACKS if with_natural or kind not in _NATURAL_ATTACKS]
    attackers = {kind: Attacker(victim, kind) for kind in dict.fromkeys(kinds)}
    attacked = []
    for index, kind in zip(progress(chosen, "attacking", len(chosen)), itertools.cycle(kinds)):
        document = documents[index]
        row = {"text": document.text, "text_before": document.before, "text_after": document.after}
        try:
            text = adversarial_text(attackers[kind](row))
        except RowError:
            continue
        if text is not None:
            attacked.append(_Attack(index, document.with_text(text), kind in _NATURAL_ATTACKS))
    if len(attacked) < _FEWEST_ATTACKS:
        raise UsageError(
            f"only {len(attacked)} attacks on the calibration text succeeded, and tuning needs "
            f"{_FEWEST_ATTACKS}; give more rows, or use --method occlusion, which needs none"
        )
    return attacked


def _best_column(clean: Floats, adversarial: Floats, fpr: float) -> int:
    """The setting that catches most at the wanted false-positive rate."""
    thresholds = [threshold_for(column.tolist(), fpr) for column in clean.T]
    return int((adversarial > thresholds).mean(0).argmax())


def _cross_fitted(
    start: Calibration, clean: Floats, adversarial: Floats, attacks: Sequence[_Attack]
) -> tuple[Calibration, Floats]:
    """The folds' mean weights, and each clean row's score by weights that never saw it.

    A row scores too low by weights fitted on it, and a threshold from that would flag too many.
    """
    rows = np.array([attack.row for attack in attacks])
    is_natural = np.array([attack.is_natural for attack in attacks])
    kinds = [~is_natural, is_natural]
    # Too few of one kind teach nothing; all attacks then stand in for it.
    listed, natural = (k if k.sum() >= _FEWEST_ATTACKS else np.ones_like(k) for k in kinds)
    folds = np.arange(len(clean)) % _FOLDS
    folds[rows[np.argsort(is_natural, kind="stable")]] = np.arange(len(rows)) % _FOLDS
    fitted, scores = [], np.empty(len(clean))
    for fold in range(_FOLDS):
        seen, kept = clean[folds != fold], folds[rows] != fold
        weights = _regression(seen, adversarial[kept & listed])
        weights[-1] -= _NATURAL_LEAD
        fitted.append(np.append(weights, _regression(seen[:, :1], adversarial[kept & natural, :1])))
        scores[folds == fold] = _with_weights(start, fitted[-1]).combined(clean[folds == fold])
    return _with_weights(start, np.mean(fitted, 0)), scores


def _with_weights(start: Calibration, both: Floats) -> Calibration:
    weights = tuple(map(six_decimals, both))
    return dataclasses.replace(start, weights=weights[:-2], margin_weights=weights[-2:])


def _regression(clean: Floats, adversarial: Floats) -> Floats:
    """Weights, with the intercept last."""
    from sklearn.linear_model import LogisticRegression

    features = np.vstack([clean, adversarial])
    mean, spread = features.mean(0), features.std(0) + 1e-6
    is_adversarial = np.arange(len(features)) >= len(clean)
    fitted = LogisticRegression(class_weight="balanced", max_iter=2000)
    fitted.fit((features - mean) / spread, is_adversarial)
    weights = fitted.coef_[0] / spread
    return np.append(weights, fitted.intercept_[0] - weights @ mean)
