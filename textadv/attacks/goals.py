"""What counts as a success, and the margin that a search follows to get there."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from textadv.language.document import Document
from textadv.victims.scores import Floats, log_odds


class Watcher(Protocol):
    """A detector, as an attacker sees it."""

    name: str

    def suspicion(self, document: Document) -> tuple[float, int]:
        """Its score less its threshold, so that above 0 is flagged; and the queries spent."""

    def most_queries(self, words: int) -> int: ...

    def overlooks(self, word: str) -> bool:
        """Whether the word in itself raises no suspicion."""


@dataclass(frozen=True)
class Goal:
    gold: int
    classes: int
    target: int | None = None
    min_confidence: float | None = None

    @cached_property
    def rivals(self) -> list[int]:
        """The classes that a success may end in."""
        if self.target is not None:
            return [self.target]
        return [k for k in range(self.classes) if k != self.gold]

    @property
    def is_any_flip(self) -> bool:
        return self.target is None and self.min_confidence is None

    def margins(self, logits: Floats, rival: int) -> Floats:
        """For each text, how far the goal is by way of this rival. Below 0 it is met."""
        if self.is_any_flip:
            return logits[..., self.gold] - logits[..., rival]
        behind: Floats = np.delete(logits, rival, axis=-1).max(axis=-1) - logits[..., rival]
        if self.min_confidence is None:
            return behind
        wanted = math.log(self.min_confidence / (1 - self.min_confidence))
        margins: Floats = np.maximum(behind, wanted - log_odds(logits, rival))
        return margins

    def margin(self, logits: Floats) -> float:
        return min([float(self.margins(logits, rival)) for rival in self.rivals])

    def source(self, logits: Floats, rival: int) -> int:
        """The class that this rival must gain on."""
        if self.is_any_flip:
            return self.gold
        return int(np.where(np.arange(self.classes) == rival, -np.inf, logits).argmax())
