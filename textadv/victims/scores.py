"""What a victim says about texts: their vectors, and the logits that its head makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Scores:
    """One row a text. Logits are float64 whatever the model's own precision."""

    vectors: Floats
    logits: Floats

    def __getitem__(self, rows: slice | Sequence[int] | Positions) -> "Scores":
        return Scores(self.vectors[rows], self.logits[rows])

    def __len__(self) -> int:
        return len(self.logits)

    @staticmethod
    def joined(parts: Sequence["Scores"]) -> "Scores":
        if len(parts) == 1:
            return parts[0]
        return Scores(
            np.concatenate([part.vectors for part in parts]),
            np.concatenate([part.logits for part in parts]),
        )


@dataclass(frozen=True)
class LinearHead:
    weight: Floats
    bias: Floats

    @staticmethod
    def identity(classes: int) -> "LinearHead":
        """For a victim whose text vector is its logits."""
        return LinearHead(np.eye(classes), np.zeros(classes))

    def logits(self, vector: Floats) -> Floats:
        return self.weight @ vector + self.bias

    def jacobian(self, vector: Floats) -> Floats:
        return self.weight


def ranks(values: NDArray[Any]) -> Positions:
    """0 for the largest value. Ties go to the first."""
    return np.argsort(np.argsort(-values, kind="stable"))


def probabilities(logits: Floats) -> Floats:
    shifted = np.exp(logits - logits.max(axis=-1, keepdims=True))
    result: Floats = shifted / shifted.sum(axis=-1, keepdims=True)
    return result


def log_odds(logits: Floats, chosen: int) -> Floats:
    """Ordered like the class's probability, but it does not round to 1 on a confident model."""
    if logits.shape[-1] == 2:
        return logits[..., chosen] - logits[..., 1 - chosen]
    others = np.delete(logits, chosen, axis=-1)
    result: Floats = logits[..., chosen] - np.logaddexp.reduce(others, axis=-1)
    return result
