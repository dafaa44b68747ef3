"""The paper's word networks in torch: embeddings, an encoder that pools them, a linear head."""

from abc import abstractmethod

import torch
from torch import Tensor, nn

from textadv.victims.words.cnn_probe import WIDTH
from textadv.victims.words.model import UNKNOWN


class WordNetwork(nn.Module):
    # How it is regularised in training, chosen on held-out rows.
    vector_dropout: float
    word_dropout: float
    embedding_eps: float  # Adam's. A large one keeps rare words, such as names, from being learnt.

    def __init__(self, embeddings: Tensor, hidden: int, classes: int) -> None:
        super().__init__()
        words, dimensions = embeddings.shape
        self.embedding = nn.Embedding(words, dimensions, UNKNOWN, _weight=embeddings)
        self.dropout = nn.Dropout(self.vector_dropout)
        self.head = nn.Linear(hidden, classes)

    @abstractmethod
    def pool(self, embedded: Tensor, present: Tensor) -> Tensor:
        """Text vectors. `present` is False on padding, which must change nothing."""

    def forward(self, ids: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        if self.training and self.word_dropout:
            dropped = torch.rand(ids.shape, device=ids.device) < self.word_dropout
            ids = ids.masked_fill(dropped, UNKNOWN)
        vectors = self.pool(self.embedding(ids), present)
        return vectors, self.head(self.dropout(vectors))


class Cnn(WordNetwork):
    vector_dropout, word_dropout, embedding_eps = 0.2, 0.0, 1e-4

    def __init__(self, embeddings: Tensor, hidden: int, classes: int) -> None:
        super().__init__(embeddings, hidden, classes)
        self.convolution = nn.Conv1d(embeddings.shape[1], hidden, WIDTH, padding=WIDTH // 2)

    def pool(self, embedded: Tensor, present: Tensor) -> Tensor:
        layer = self.convolution
        # As an image in channels-last order, the embeddings need no transposed copy.
        image = embedded[:, None].permute(0, 3, 1, 2)
        rows = nn.functional.conv2d(image, layer.weight[:, :, None], layer.bias, padding=(0, 1))
        rows = rows.masked_fill_(~present[:, None, None], -torch.inf)
        return nn.functional.max_pool2d(rows, (1, rows.shape[3])).flatten(1).relu()


class Lstm(WordNetwork):
    vector_dropout, word_dropout, embedding_eps = 0.5, 0.2, 1e-8

    def __init__(self, embeddings: Tensor, hidden: int, classes: int) -> None:
        super().__init__(embeddings, hidden, classes)
        self.lstm = nn.LSTM(embeddings.shape[1], hidden)

    def pool(self, embedded: Tensor, present: Tensor) -> Tensor:
        states: Tensor = self.lstm(embedded.transpose(0, 1))[0]
        shares = present.to(states.dtype) / present.sum(1, keepdim=True)
        return (states * shares.T[:, :, None]).sum(0)


NETWORKS: dict[str, type[WordNetwork]] = {"cnn": Cnn, "lstm": Lstm}
