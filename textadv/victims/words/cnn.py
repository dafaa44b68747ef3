"""The paper's word CNN: one width-3 convolution with max pooling."""

import threading
from typing import cast

import torch
from torch import Tensor, nn

from textadv.language.pool import Pool
from textadv.victims.neural import to_numpy
from textadv.victims.probe import Meter, Probe
from textadv.victims.scores import Floats
from textadv.victims.words.cnn_probe import WIDTH, CnnProbe
from textadv.victims.words.model import WordNetwork, WordVictim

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
    arch, title = "cnn", "a word CNN"
    has_bounds, audited_words = True, 24_000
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

    def probe(self, pool: Pool, meter: Meter) -> Probe:
        return CnnProbe(self, pool, meter)
