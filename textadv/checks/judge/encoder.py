"""How alike a small pretrained encoder finds old and new words in their context.

It runs in NumPy: importing torch and transformers would take longer than most attacks.
"""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from textadv.errors import UsageError, one_line
from textadv.victims.scores import Floats

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_LAYERS, _HEADS = 6, 12
_MOST_PIECES = 128


def _fetched(name: str) -> Path:
    import huggingface_hub as hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    cached = hub.try_to_load_from_cache(MODEL, name)
    try:
        return Path(cached if isinstance(cached, str) else hub.hf_hub_download(MODEL, name))
    except Exception as error:
        raise UsageError(f"the judge's model {MODEL} cannot be had ({one_line(error)})") from None


def _cosine(left: Floats, right: Floats) -> float:
    return float(left @ right / (np.linalg.norm(left) * np.linalg.norm(right) + 1e-9))


@functools.cache
def _weights_in(file: Path) -> dict[str, Floats]:
    from safetensors.numpy import load_file

    return load_file(file)


class Encoder:
    def __init__(self) -> None:
        """Fetches the files now, and reads them when they are first needed."""
        self._files = _fetched("model.safetensors"), _fetched("tokenizer.json")

    @functools.cached_property
    def _weights(self) -> dict[str, Floats]:
        return _weights_in(self._files[0])

    @functools.cached_property
    def _tokeniser(self) -> Any:
        from tokenizers import Tokenizer

        tokeniser = Tokenizer.from_file(str(self._files[1]))
        tokeniser.no_padding()
        tokeniser.encode_special_tokens = True  # A user's [SEP] stays text.
        return tokeniser

    def _linear(self, name: str, rows: Floats) -> Floats:
        return rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normed(self, name: str, rows: Floats) -> Floats:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        centred: Floats = rows - rows.mean(1, keepdims=True)
        centred *= scale / np.sqrt(rows.var(1, keepdims=True) + 1e-12)
        return centred + shift

    def _layer(self, name: str, rows: Floats, hidden_from: Floats) -> Floats:
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", rows)
            .reshape(len(rows), _HEADS, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.mT * query.shape[2] ** -0.5 + hidden_from
        drawn = np.exp(scores - scores.max(2, keepdims=True))
        read = (drawn @ value / drawn.sum(2, keepdims=True)).swapaxes(0, 1).reshape(rows.shape)
        output = f"{name}.attention.output"
        rows = self._normed(output, rows + self._linear(f"{output}.dense", read))
        wide = self._linear(f"{name}.intermediate.dense", rows)
        wide *= 0.5 + 0.5 * np.tanh(0.7978846 * wide * (1 + 0.044715 * wide * wide))  # GELU.
        return self._normed(f"{name}.output", rows + self._linear(f"{name}.output.dense", wide))

    def states(self, texts: Sequence[Sequence[int]]) -> list[list[Floats]]:
        """By text and layer, from the embeddings on: each piece's state."""
        lengths, table = list(map(len, texts)), "embeddings.{}_embeddings.weight".format
        owner = np.repeat(np.arange(len(texts)), lengths)
        hidden_from = np.where(owner[:, None] == owner, np.float32(0), np.float32(-1e9))
        rows = (
            self._weights[table("word")][np.concatenate(texts)]
            + self._weights[table("token_type")][0]
        )
        rows += self._weights[table("position")][np.concatenate(list(map(np.arange, lengths)))]
        layers = [self._normed("embeddings", rows)]
        for layer in range(_LAYERS):
            layers.append(self._layer(f"encoder.layer.{layer}", layers[-1], hidden_from))
        return [[rows[owner == text] for rows in layers] for text in range(len(texts))]

    def pieces(self, text: str) -> list[int]:
        return list(self._tokeniser.encode(text, add_special_tokens=False).ids[:_MOST_PIECES])

    def likeness(self, left: str, old: str, new: str, right: str) -> dict[str, float]:
        first, last = map(self._tokeniser.token_to_id, ("[CLS]", "[SEP]"))
        head, tail = [first, *self.pieces(left)], [*self.pieces(right), last]
        middles = self.pieces(old), self.pieces(new)
        before, after = self.states([[*head, *middle, *tail] for middle in middles])

        def alike(layer: int, part: slice) -> float:
            return _cosine(before[layer][part].sum(0), after[layer][part].sum(0))

        words = slice(len(head), -len(tail))
        beside = slice(len(head) - 1, len(head)), slice(-len(tail), 1 - len(tail) or None)
        return {
            "alike_alone": alike(0, words),
            "alike_midway": alike(3, words),
            "alike_in_context": alike(_LAYERS, words),
            # As logarithms, since these stay close to 1.
            "sentence_shift": float(np.log(1.001 - alike(_LAYERS, slice(None)))),
            "neighbour_shift": float(np.log(1.001 - min(alike(3, part) for part in beside))),
            "extra_pieces": float(np.clip(len(middles[1]) - len(new.split()), 0, 3)),
        }
