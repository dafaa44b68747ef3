"""The scores of the texts that a probe has had scored, by digest and in two arrays."""

from collections.abc import Sequence

import numpy as np

from textadv.victims.scores import Scores

_MOST_TEXTS = 250_000


class Memory:
    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._scores = Scores(np.zeros(0), np.zeros(0))

    def __contains__(self, key: int) -> bool:
        return key in self._rows

    def __getitem__(self, keys: Sequence[int]) -> Scores:
        return self._scores[list(map(self._rows.__getitem__, keys))]

    def add(self, keys: Sequence[int], scores: Scores) -> None:
        start = len(self._rows)
        rows = [self._rows.setdefault(key, len(self._rows)) for key in keys]
        if len(self._rows) > len(self._scores):
            spare = scores[np.zeros(2 * len(self._rows) - start, np.intp)]
            self._scores = Scores.joined([self._scores[:start], spare]) if start else spare
        self._scores.vectors[rows], self._scores.logits[rows] = scores.vectors, scores.logits

    def make_room(self) -> None:
        """A long search on a huge text would else remember millions."""
        if len(self._rows) > _MOST_TEXTS:
            self._rows.clear()
