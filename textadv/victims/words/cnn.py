"""The paper's word CNN: one width-3 convolution with max pooling."""

import functools
import threading
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from textadv.language.document import Document, Swaps
from textadv.victims.neural import to_numpy
from textadv.victims.scores import Floats, Positions, Scores
from textadv.victims.victim import Probe
from textadv.victims.words.model import UNKNOWN, WordNetwork, WordVictim
from textadv.victims.words.probe import Ids, WordProbe

WIDTH = 3
_CHUNK = 128  # Candidates at a time: their rows then stay in the processor's cache.
_MARGIN = 3  # Rows at each end that never win, so that any window of up to four rows fits.
_MULTIPLYING = threading.Lock()


class Cnn(WordNetwork):
    vector_dropout, word_dropout, embedding_eps = 0.2, 0.0, 1e-4

    def __init__(self, embeddings: Tensor, hidden: int, classes: int) -> None:
        super().__init__(embeddings, hidden, classes)
        self.convolution = nn.Conv1d(embeddings.shape[1], hidden, WIDTH, padding=WIDTH // 2)

    def pool(self, embedded: Tensor, present: Tensor) -> Tensor:
        layer = self.convolution
        if len(embedded) == 1 and not self.training:
            # The convolution's set-up for a new length costs more than one text's products.
            windows = nn.functional.pad(embedded[0], (0, 0, 1, 1)).unfold(0, WIDTH, 1).flatten(1)
            rows = nn.functional.linear(windows, layer.weight.flatten(1), layer.bias)
            return rows.amax(0, keepdim=True).relu()
        # As an image in channels-last order, the embeddings need no transposed copy.
        image = embedded[:, None].permute(0, 3, 1, 2)
        rows = nn.functional.conv2d(image, layer.weight[:, :, None], layer.bias, padding=(0, 1))
        rows = rows.masked_fill_(~present[:, None, None], -torch.inf)
        return nn.functional.max_pool2d(rows, (1, rows.shape[3])).flatten(1).relu()


class CnnVictim(WordVictim):
    arch = "cnn"
    network_type = Cnn
    network: Cnn

    def weights_changed(self) -> None:
        super().weights_changed()
        self.bias = to_numpy(cast(Tensor, self.network.convolution.bias))
        self._taps: Floats | None = None

    @property
    def taps(self) -> Floats:
        """`taps[word, j]` is what a word at position p adds to row p - 1 + j."""
        with _MULTIPLYING:  # Rows in several threads must not each build it.
            if self._taps is None:
                kernel = self.network.convolution.weight.flip(2).permute(1, 2, 0).flatten(1)
                products = to_numpy(self.network.embedding.weight) @ to_numpy(kernel)
                self._taps = products.reshape(len(products), WIDTH, -1)
            return self._taps

    def probe(self, document: Document) -> Probe:
        return CnnProbe(self, document)


class _Peaks(NamedTuple):
    """Candidates, the text that they were tried in, and the maxima of the rows that they change."""

    starts: Positions
    ids: Ids
    text: Ids
    peaks: Floats


@functools.cache
def _hiding(size: int) -> Floats:
    """For each window of `size` among `2 * size - 1` rows: -inf within it, and 0 elsewhere."""
    offsets = np.arange(2 * size - 1) - np.arange(size)[:, None]
    return np.where((offsets >= 0) & (offsets < size), -np.inf, 0).astype(np.float32)[:, :, None]


class CnnProbe(WordProbe):
    """A swap changes three rows of the convolution; the maximum of all other rows is kept.

    It is in NumPy on any device: its steps are so small that torch's cost for each call dominates.
    """

    swaps_are_cheap = True
    _victim: CnnVictim
    _last_peaks: _Peaks | None = None

    def _convolved(self, ids: Ids, first: int, end: int) -> Floats:
        padded = np.concatenate([[UNKNOWN], ids, [UNKNOWN]])
        near = self._victim.taps.take(padded[first : end + 2], 0)
        rows: Floats = near[2:, 0] + near[1:-1, 1]
        rows += near[:-2, 2]
        rows += self._victim.bias
        return rows

    def edit_sets(self, sets: Sequence[Swaps]) -> Scores:
        texts = map(self._edited_ids, sets)
        vectors = [self._convolved(ids, 0, len(ids)).max(0, initial=0) for ids in texts]
        return self._scores(np.stack(vectors) - self._vector)

    def _prepare(self, changed: range | None) -> Floats:
        taps, length = self._victim.taps, len(self._ids)
        if changed is None:
            self._rows = np.full((length + 2 * _MARGIN, taps.shape[2]), -np.inf, taps.dtype)
            changed = range(length)
        first, end = max(0, changed.start - 1), min(length, changed.stop + 1)
        self._rows[first + _MARGIN : end + _MARGIN] = self._convolved(self._ids, first, end)
        self._untouched: dict[int, Floats] = {}
        self._highest: Floats = self._rows.max(0)
        return cast(Floats, np.maximum(self._highest, 0))

    def _outside(self, size: int) -> Floats:
        """For each start, the maximum of all rows but the `size` that its candidates change.

        That is the text vector, except in the few windows that hold a unit's highest row.
        """
        if size not in self._untouched:
            rows, units = self._rows, len(self._vector)
            cells, tops = rows.reshape(-1), np.zeros(units, np.intp)
            found = np.flatnonzero(rows == self._highest)
            tops[found % units] = found
            around = tops + np.arange((1 - size) * units, size * units, units)[:, None]
            near, cells[around] = cells[around], -np.inf
            far, cells[around] = rows.max(0, initial=0), near
            outside = np.full_like(rows, self._vector)
            outside.reshape(-1)[around[:size]] = np.maximum((near + _hiding(size)).max(1), far)
            self._untouched[size] = outside[_MARGIN - 1 :]
        return self._untouched[size]

    def _peaks(self, starts: Positions, ids: Ids) -> Floats:
        """For each candidate, the maximum of the rows that it changes."""
        taps, size = self._victim.taps, ids.shape[1] + WIDTH - 1
        windows = starts[:, None] + np.arange(_MARGIN - 1, _MARGIN - 1 + size)
        peaks = np.empty((len(ids), taps.shape[2]), taps.dtype)
        for first in range(0, len(ids), _CHUNK):
            chunk = slice(first, first + _CHUNK)
            rows = self._rows.take(windows[chunk], 0)
            for offset in range(ids.shape[1]):
                change = taps.take(ids[chunk, offset], 0)
                change -= taps.take(self._ids[offset:].take(starts[chunk]), 0)
                rows[:, offset : offset + WIDTH] += change
            rows.max(1, out=peaks[chunk])
        return peaks

    def _kept_peaks(self, starts: Positions, ids: Ids) -> Floats:
        """A search offers the same candidates again; only those near an edit have changed."""
        last = self._last_peaks
        if last and np.array_equal(last.ids, ids) and np.array_equal(last.starts, starts):
            edited = np.flatnonzero(last.text != self._ids)[:, None]
            stale = np.flatnonzero((np.abs(starts - edited) < WIDTH).any(0))
            peaks = last.peaks
            peaks[stale] = self._peaks(starts[stale], ids[stale])
        else:
            peaks = self._peaks(starts, ids)
        self._last_peaks = _Peaks(starts, ids, self._ids, peaks)
        return peaks

    def _moves(self, starts: Positions, ids: Ids) -> Floats:
        is_worth_keeping = len(ids) > _CHUNK and ids.shape[1] == 1
        peaks = (self._kept_peaks if is_worth_keeping else self._peaks)(starts, ids)
        vectors = self._outside(ids.shape[1] + WIDTH - 1).take(starts, 0)
        np.maximum(vectors, peaks, out=vectors)
        return np.subtract(vectors, self._vector, out=vectors)
