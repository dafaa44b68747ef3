"""The paper's word-level victims: embeddings, an encoder that pools them, and one linear head."""

import bisect
import itertools
import json
from abc import abstractmethod
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from textadv.language.document import Document
from textadv.language.words import Span, fold, words_of
from textadv.victims.classes import ClassNames
from textadv.victims.neural import NeuralVictim, head_of, to_numpy, weights_fingerprint
from textadv.victims.scores import Floats

UNKNOWN = 0  # Also the padding. Its embedding is zero and stays zero.
HIDDEN_UNITS = 128
WEIGHTS_FILE = "model.safetensors"
VOCABULARY_FILE = "vocabulary.json"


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


class WordVictim(NeuralVictim):
    """A text is encoded as the bytes of its int32 word ids."""

    arch: ClassVar[str]
    network_type: ClassVar[type[WordNetwork]]
    network: WordNetwork
    vocabulary: dict[str, int]

    def __init__(
        self, network: WordNetwork, words: Sequence[str], classes: ClassNames, max_length: int
    ) -> None:
        super().__init__(network, classes, batch_size=128)
        self.vocabulary = dict(zip(words, itertools.count(UNKNOWN + 1)))
        self.max_length = max_length
        self.name = self.identity()
        self.weights_changed()

    def identity(self) -> str:
        words = "\n".join(self.vocabulary).encode()
        return f"{self.arch}@{weights_fingerprint(self.network, words)}"

    def weights_changed(self) -> None:
        self.head = head_of(self.network.head)
        self.head_columns = to_numpy(self.network.head.weight.T.contiguous())

    def parameter_groups(self) -> list[dict[str, Any]]:
        embedding, *others = self.network.parameters()
        return [{"params": [embedding], "eps": self.network.embedding_eps}, {"params": others}]

    def vector_of(self, word: str) -> Floats | None:
        table, row = self.network.embedding.weight, self.vocabulary.get(word, UNKNOWN)
        return to_numpy(table[row]).copy() if UNKNOWN < row < len(table) else None

    def add_words(self, words: Iterable[str]) -> None:
        """Call `set_vectors` before the model runs again."""
        for word in words:
            self.vocabulary.setdefault(word, len(self.vocabulary) + 1)

    def set_vectors(self, vectors: Mapping[str, Floats]) -> None:
        self.add_words(vectors)
        table = self.network.embedding.weight.detach()
        table = nn.functional.pad(table, (0, 0, 0, len(self.vocabulary) + 1 - len(table)))
        for word, vector in vectors.items():
            table[self.vocabulary[word]] = table.new_tensor(vector)
        self.network.embedding = nn.Embedding(len(table), table.shape[1], UNKNOWN, _weight=table)
        self.weights_changed()

    def limit_length(self, tokens: int | None) -> int:
        self.max_length = tokens or self.max_length
        return self.max_length

    def ids_of(self, words: Iterable[str]) -> "array[int]":
        return array("i", map(self.vocabulary.get, words, itertools.repeat(UNKNOWN)))

    def synonym_ids(self, words: Collection[str]) -> "array[int]":
        ids = self.ids_of(words)  # Nearly always folded already, and folding is the slow part.
        return self.ids_of(map(fold, words)) if UNKNOWN in ids else ids

    def encode_words(self, words: Iterable[str]) -> bytes:
        ids = self.ids_of(itertools.islice(words, self.max_length))
        return (ids or array("i", [UNKNOWN])).tobytes()

    def offset(self, document: Document) -> int:
        """Where the document's own words start in what the model reads."""
        return len(words_of(document.before)) if document.before else 0

    def visible_words(self, document: Document) -> int:
        return max(0, min(len(document.spans), self.max_length - self.offset(document)))

    def encode(self, documents: Sequence[Document]) -> list[bytes]:
        return [self.encode_words(pair_words(document)) for document in documents]

    def encode_blanked(self, document: Document, spans: Sequence[Span]) -> list[bytes]:
        ids, offset = np.frombuffer(self.encode([document])[0], np.int32), self.offset(document)
        blanked = np.tile(ids, (len(spans), 1))
        for row, (start, end) in zip(blanked, spans, strict=True):
            first = bisect.bisect(document.spans, start, key=lambda token: token[1])
            row[offset + first : offset + bisect.bisect(document.spans, (end,))] = UNKNOWN
        return [row.tobytes() for row in blanked]

    def tensors(self, batch: Sequence[bytes]) -> tuple[Tensor, Tensor]:
        """Padded ids, and which of them are present."""
        lengths = np.array([len(text) // 4 for text in batch])
        present = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(present.shape, UNKNOWN, np.int64)
        ids[present] = np.frombuffer(b"".join(batch), np.int32)
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(present).to(self.device)

    def forward(self, batch: Sequence[bytes]) -> tuple[Tensor, Tensor]:
        vectors, logits = self.network(*self.tensors(batch))
        return vectors, logits

    def save(self, folder: Path) -> dict[str, Any]:
        weights = {name: t.cpu().contiguous() for name, t in self.network.state_dict().items()}
        save_file(weights, folder / WEIGHTS_FILE)
        (folder / VOCABULARY_FILE).write_text(json.dumps(list(self.vocabulary)), encoding="ascii")
        return {"arch": self.arch, "max_length": self.max_length}


def pair_words(document: Document, own: list[str] | None = None) -> list[str]:
    """`own` is the document's words, if they are at hand."""
    own = words_of(document.text) if own is None else own
    if not document.before and not document.after:
        return own
    return [*words_of(document.before or ""), *own, *words_of(document.after or "")]
