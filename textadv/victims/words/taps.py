"""Each word's products with the convolution's taps, made in blocks as they are needed."""

import threading

import numpy as np

from textadv.victims.scores import Floats
from textadv.victims.words.splices import Ids

_BLOCK = 64  # Always the same words together, so that no sum's rounding depends on earlier rows.
_ENOUGH_TO_FINISH = 0.3  # Of the blocks. The rest then cost less than asking each time.


class Taps:
    """`of(words)[..., j, :]` is what a word at position p adds to row p - 1 + j."""

    def __init__(self, embeddings: Floats, kernel: Floats) -> None:
        """`kernel` is by unit, dimension and tap."""
        units, _, width = kernel.shape
        self._embeddings = embeddings
        self._columns = kernel[:, :, ::-1].transpose(1, 2, 0).reshape(-1, width * units)
        self._table = np.empty((len(embeddings), width, units), embeddings.dtype)
        self._is_missing = np.ones(-(-len(embeddings) // _BLOCK), bool)
        self._is_whole, self._lock = False, threading.Lock()

    def of(self, words: Ids) -> Floats:
        if not self._is_whole and self._is_missing[blocks := words // _BLOCK].any():
            is_late = self._is_missing.mean() < 1 - _ENOUGH_TO_FINISH
            self._fill(None if is_late else set(blocks.ravel().tolist()))
        return self._table.take(words, 0)

    def table(self) -> Floats:
        if not self._is_whole:
            self._fill(None)
        return self._table

    def _fill(self, blocks: set[int] | None) -> None:
        flat = self._table.reshape(len(self._table), -1)
        with self._lock:
            for block in blocks or range(len(self._is_missing)):
                if self._is_missing[block]:
                    rows = slice(block * _BLOCK, (block + 1) * _BLOCK)
                    np.matmul(self._embeddings[rows], self._columns, out=flat[rows])
                    self._is_missing[block] = False
            self._is_whole = not self._is_missing.any()
