"""The paper's word CNN: one width-3 convolution with max pooling."""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from textadv.language.document import Document
from textadv.victims.victim import Probe
from textadv.victims.word_model import UNKNOWN, WordNetwork, WordProbe, WordVictim

WIDTH = 3
_CHUNK = 256  # Candidates at a time: their rows then stay in the processor's cache.
_MARGIN = 6  # Rows at each end that never win, so that any window of up to four rows fits.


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
        self.bias = cast(Tensor, self.network.convolution.bias).detach()
        self._taps: Tensor | None = None

    @property
    def taps(self) -> Tensor:
        """`taps[word, j]` is what a word at position p adds to row p - 1 + j."""
        if self._taps is None:
            kernel = self.network.convolution.weight.detach().flip(2).permute(1, 2, 0)
            products = self.network.embedding.weight.detach() @ kernel.flatten(1)
            self._taps = products.view(len(products), WIDTH, -1)
        return self._taps

    def probe(self, document: Document) -> Probe:
        return CnnProbe(self, document)


class _Peaks(NamedTuple):
    """Candidates, the text that they were tried in, and the maxima of the rows that they change."""

    starts: Tensor
    ids: Tensor
    text: Tensor
    peaks: Tensor


class CnnProbe(WordProbe):
    """A swap changes three rows of the convolution; the maximum of all other rows is kept."""

    swaps_are_cheap = True
    _victim: CnnVictim
    _last_peaks: _Peaks | None = None

    def _prepare(self, changed: range | None) -> Tensor:
        taps, length = self._victim.taps, len(self._ids)
        if changed is None:
            self._rows = taps.new_full((length + 2 * _MARGIN, taps.shape[2]), -torch.inf)
            changed = range(length)
        first, end = max(0, changed.start - 1), min(length, changed.stop + 1)
        ids = nn.functional.pad(self._ids, (1, 1), value=UNKNOWN)[first : end + 2]
        left, centre, right = taps.index_select(0, ids).unbind(1)
        rows = self._rows[first + _MARGIN : end + _MARGIN]
        torch.add(left[2:], centre[1:-1], out=rows).add_(right[:-2]).add_(self._victim.bias)
        self._untouched: dict[int, Tensor] = {}
        return self._rows.amax(0).relu_()

    def _windows(self, size: int, first: int, count: int) -> Tensor:
        """A view of overlapping runs of `size` rows."""
        hidden = self._rows.shape[1]
        return self._rows.as_strided((count, size, hidden), (hidden, hidden, 1), first * hidden)

    def _outside(self, size: int) -> Tensor:
        """For each start, the maximum of all rows but the `size` that its candidates change.

        Every size-th window makes a partition of the rows, in which the maximum without one part
        is the best or the second best. This is in arithmetic, which is vectorised on a CPU where
        `cummax`, `topk` and `where` are not.
        """
        if size not in self._untouched:
            parts = (len(self._rows) - size + 1) // size
            maxima = self._windows(size, 0, parts * size).amax(1).relu_().view(parts, size, -1)
            is_below = (self._vector - maxima).sign_()
            is_tied = (1 - is_below).sum(0).sub_(1).sign_()
            second = maxima.mul_(is_below).amax(0).clamp_min_(is_tied * self._vector)
            outside = is_below.mul_(self._vector).clamp_min_(second)
            self._untouched[size] = outside.flatten(0, 1)[_MARGIN - 1 :]
        return self._untouched[size]

    def _peaks(self, starts: Tensor, ids: Tensor) -> Tensor:
        """For each candidate, the maximum of the rows that it changes."""
        if len(ids) > _CHUNK:
            chunks = map(self._peaks, torch.split(starts, _CHUNK), torch.split(ids, _CHUNK))
            return torch.cat(list(chunks))
        taps, size = self._victim.taps, ids.shape[1] + WIDTH - 1
        rows = self._windows(size, _MARGIN - 1, len(self._ids)).index_select(0, starts)
        for offset, new in enumerate(ids.unbind(1)):
            old = self._ids[offset:].index_select(0, starts)
            change = taps.index_select(0, new).sub_(taps.index_select(0, old))
            rows.narrow(1, offset, WIDTH).add_(change)
        return rows.amax(1)

    def _kept_peaks(self, starts: Tensor, ids: Tensor) -> Tensor:
        """A search offers the same candidates again; only those near an edit have changed."""
        last = self._last_peaks
        if last and last.ids.equal(ids) and last.starts.equal(starts):
            edited = (last.text != self._ids).nonzero().T
            stale = ((starts[:, None] - edited).abs() < WIDTH).any(1).nonzero()[:, 0]
            peaks = last.peaks.index_copy_(0, stale, self._peaks(starts[stale], ids[stale]))
        else:
            peaks = self._peaks(starts, ids)
        self._last_peaks = _Peaks(starts, ids, self._ids, peaks)
        return peaks

    def _replace(self, starts: Tensor, ids: Tensor) -> Tensor:
        is_worth_keeping = len(ids) > _CHUNK and ids.shape[1] == 1
        peaks = (self._kept_peaks if is_worth_keeping else self._peaks)(starts, ids)
        return self._outside(ids.shape[1] + WIDTH - 1).index_select(0, starts).clamp_min_(peaks)
