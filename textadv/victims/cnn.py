"""The paper's word CNN: one width-3 convolution with max pooling."""

import torch
from torch import Tensor, nn

from textadv.language.document import Document
from textadv.victims.victim import Probe
from textadv.victims.word_model import WordNetwork, WordProbe, WordVictim

WIDTH = 3
_CHUNK = 256  # Candidates at a time: their rows then stay in the processor's cache.


class Cnn(WordNetwork):
    vector_dropout, word_dropout, embedding_eps = 0.2, 0.0, 1e-4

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
        left, centre, right = own.unbind(1)
        torch.add(centre, self._victim.network.convolution.bias, out=padded[2:-2])
        padded[2:-3].add_(left[1:])
        padded[3:-2].add_(right[:-1])
        self._prefix = padded.cummax(0).values.relu_()
        self._suffix = padded.flip(0).cummax(0).values.flip(0).relu_()
        self._without: dict[int, tuple[Tensor, Tensor]] = {}
        return self._suffix[0]

    def _taken_out(self, width: int) -> tuple[Tensor, Tensor]:
        """For each run of `width` words: the rows that it touches without it, and the maximum
        of all other rows."""
        if width not in self._without:
            runs, reach = len(self._own) - width + 1, width + WIDTH - 1
            rest = self._rows[1:-1].unfold(0, reach, 1).transpose(1, 2)
            rest = rest.clone(memory_format=torch.contiguous_format)
            for offset in range(width):
                rest[:, offset : offset + WIDTH].sub_(self._own[offset : offset + runs])
            self._without[width] = (
                rest,
                torch.maximum(self._prefix[:runs], self._suffix[reach + 1 :]),
            )
        return self._without[width]

    def _replace(self, starts: Tensor, ids: Tensor) -> Tensor:
        if len(ids) > _CHUNK:
            return torch.cat(list(map(self._replace, starts.split(_CHUNK), ids.split(_CHUNK))))
        rest, untouched = self._taken_out(ids.shape[1])
        rows = rest.index_select(0, starts)
        for offset, column in enumerate(ids.unbind(1)):
            rows.narrow(1, offset, WIDTH).add_(self._victim.taps.index_select(0, column))
        return rows.amax(1).clamp_min_(untouched.index_select(0, starts))
