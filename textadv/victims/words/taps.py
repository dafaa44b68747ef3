"""Each word's products with the convolution's taps, made when the word is first met."""

import threading
from functools import cached_property

import numpy as np

from textadv.victims.scores import Floats
from textadv.victims.words.splices import Ids

_UNSEEN = -1


class Taps:
    """`of(words)[..., j, :]` is what a word at position p adds to row p - 1 + j."""

    def __init__(self, embeddings: Floats, kernel: Floats) -> None:
        """`kernel` is by unit, dimension and tap."""
        units, _, width = kernel.shape
        self._embeddings = embeddings
        self._columns = kernel[:, :, ::-1].transpose(1, 2, 0).reshape(-1, width * units)
        # Filled from the top, so that only the memory in use is ever touched.
        self._made = np.empty((len(embeddings), width, units), embeddings.dtype)
        self._rows = np.full(len(embeddings), _UNSEEN)
        self._count, self._lock = 0, threading.Lock()

    def of(self, words: Ids) -> Floats:
        if (rows := self._rows.take(words)).min(initial=0) == _UNSEEN:
            self._make(words)
            rows = self._rows.take(words)
        return self._made.take(rows, 0)

    @cached_property
    def table(self) -> Floats:
        """Of every word."""
        return (self._embeddings @ self._columns).reshape(self._made.shape)

    def _make(self, words: Ids) -> None:
        with self._lock:
            new = list(set(words[self._rows[words] == _UNSEEN].tolist()))
            first, self._count = self._count, self._count + len(new)
            made = self._made.reshape(len(self._made), 1, -1)[first : self._count]
            # One product for each word, so that its rounding does not depend on earlier rows.
            np.matmul(self._embeddings[new, None], self._columns, out=made)
            self._rows[new] = np.arange(first, self._count)
