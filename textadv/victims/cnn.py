"""The paper's word CNN: one width-3 convolution with max pooling."""

import torch
from torch import Tensor, nn

from textadv.language.document import Document
from textadv.victims.victim import Probe
from textadv.victims.word_model import WordNetwork, WordProbe, WordVictim

WIDTH = 3
_CHUNK = 512  # Candidates at a time: their rows then stay in the processor's cache.


class Cnn(WordNetwork):
    def __init__(self, embeddings: Tensor, hidden: int, classes: int) -> None:
        super().__init__(embeddings, hidden, classes)
        self.convolution = nn.Conv1d(embeddings.shape[1], hidden, WIDTH, padding=WIDTH // 2)

    def pool(self, embedded: Tensor, present: Tensor) -> Tensor:
        # As an image in channels-last order, the embeddings need no transposed copy.
        image = embedded[:, None].permute(0, 3, 1, 2)
        layer = self.convolution
        rows = nn.functional.conv2d(image, layer.weight[:, :, None], layer.bias, padding=(0, 1))
        rows = rows.masked_fill_(~present[:, None, None], -torch.inf)
        return nn.functional.max_pool2d(rows, (1, rows.shape[3])).flatten(1).relu()


class CnnVictim(WordVictim):
    arch = "cnn"
    network_type = Cnn
    network: Cnn

    def weights_changed(self) -> None:
        super().weights_changed()
        self._taps: Tensor | None = None

    @property
    def taps(self) -> Tensor:
        """`taps[word, j]` is what a word at position p adds to row p - 1 + j."""
        if self._taps is None:
            kernel = self.network.convolution.weight.detach().flip(2).permute(1, 2, 0)
            products = self.network.embedding.weight.detach() @ kernel.flatten(1)
            self._taps = products.unflatten(1, (WIDTH, -1))
        return self._taps

    def probe(self, document: Document) -> Probe:
        return CnnProbe(self, document)


class CnnProbe(WordProbe):
    """A swap changes three rows of the convolution; the maxima on either side are kept."""

    swaps_are_cheap = True
    _victim: CnnVictim

    def _prepare(self) -> Tensor:
        self._own = own = self._victim.taps.index_select(0, self._ids)
        length, _, hidden = own.shape
        # Row i is at index i + 2, between two rows at each end that never win.
        self._rows = padded = own.new_full((length + 4, hidden), -torch.inf)
        rows = torch.add(own[:, 1], self._victim.network.convolution.bias, out=padded[2:-2])
        rows[:-1] += own[1:, 0]
        rows[1:] += own[:-1, 2]
        active = padded.relu()
        self._prefix, self._suffix = active.cummax(0).values, active.flip(0).cummax(0).values.flip(0)
        return self._suffix[0]

    def _replace(self, starts: Tensor, ids: Tensor) -> Tensor:
        width, taps = ids.shape[1], self._victim.taps
        spots, spot_of = starts.unique_consecutive(return_inverse=True)
        untouched = torch.maximum(self._prefix[spots], self._suffix[spots + width + WIDTH])
        rest = self._rows[spots[:, None] + torch.arange(1, width + WIDTH, device=ids.device)]
        for offset in range(width):
            rest[:, offset : offset + WIDTH] -= self._own.index_select(0, spots + offset)
        vectors = untouched.index_select(0, spot_of)
        for start in range(0, len(ids), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            rows, pooled = rest.index_select(0, spot_of[chunk]), vectors[chunk]
            for offset in range(width):
                rows[:, offset : offset + WIDTH].add_(taps.index_select(0, ids[chunk, offset]))
            torch.maximum(pooled, rows.amax(1), out=pooled)
        return vectors
