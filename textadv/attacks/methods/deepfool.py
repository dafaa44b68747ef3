"""DeepFool (Moosavi-Dezfooli et al. 2016): the nearest point on a decision boundary."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from textadv.victims.scores import Floats, LinearHead

_MAX_STEPS = 50
_ON_BOUNDARY = 1e-9


class Head(Protocol):
    def logits(self, vector: Floats) -> Floats: ...

    def jacobian(self, vector: Floats) -> Floats: ...


class Boundary(NamedTuple):
    point: Floats
    direction: Floats  # The paper's u: a unit vector that points away from the source class.
    distance: float  # Negative once the vector is on the rival's side.
    rival: int


def deepfool(
    head: Head, vector: Floats, source: int, rivals: Sequence[int] | None = None
) -> Boundary:
    """The nearest boundary between `source` and any rival, by default any other class.

    Each step projects onto the linearised boundary, so the first is exact for a linear head.
    """
    point = start = vector.astype(float)
    logits = head.logits(point)
    others = np.array([k for k in range(len(logits)) if k != source] if rivals is None else rivals)
    side = 1.0 if logits[source] >= logits[others].max() else -1.0
    for _ in range(_MAX_STEPS):
        jacobian = head.jacobian(point)
        normals = jacobian[others] - jacobian[source]
        norms = np.maximum(np.sqrt((normals * normals).sum(1)), 1e-30)
        distances = (logits[source] - logits[others]) / norms
        nearest = int(distances.argmin())
        normal = normals[nearest] / norms[nearest]
        point = point + distances[nearest] * normal
        logits = head.logits(point)
        if abs(logits[source] - logits[others[nearest]]) <= _ON_BOUNDARY:
            break
    step = point - start
    length = float(np.sqrt(step @ step))
    direction = side * step / length if length > _ON_BOUNDARY else normal
    return Boundary(point, direction, side * length, int(others[nearest]))


def distances(head: LinearHead, vectors: Floats, source: int) -> Floats:
    """The closed form: each vector's signed distance from the source's boundary with each class."""
    normals = head.weight[source] - head.weight
    norms = np.maximum(np.sqrt((normals * normals).sum(1)), 1e-30)
    found: Floats = (vectors @ normals.T + (head.bias[source] - head.bias)) / norms
    found[..., source] = np.inf
    return found
