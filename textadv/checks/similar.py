"""`--min-similarity`: the cosine of two sentence embeddings, the field's usual check."""

import bisect
import threading
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import torch

from textadv.checks.check import Check
from textadv.checks.judge.encoder import MODEL
from textadv.language.edit import edited_spans
from textadv.language.languages import Language
from textadv.language.pool import Pool, State
from textadv.victims.batching import Halving
from textadv.victims.hub.pretrained import open_pretrained
from textadv.victims.neural import choose_device, weights_fingerprint
from textadv.victims.scores import Floats

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_CONTEXT_WORDS = 50  # On either side of an edit. In a whole review no edit would show.
_MOST_PIECES = 256
_BATCH = 64


class SentenceEncoder:
    def __init__(self, language: Language, device_name: str) -> None:
        name = MODEL if language.is_english else MULTILINGUAL_MODEL
        model, self._tokenizer, _ = open_pretrained("AutoModel", name, trust=None)
        self.name = f"minilm@{weights_fingerprint(model)}"
        self._model = model.to(choose_device(device_name))
        self._busy, self._batches = threading.Lock(), Halving(_BATCH)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors."""
        return np.concatenate(self._batches.in_parts(self._embed, texts))

    def cosine(self, original: str, adversarial: str) -> float:
        before, after = self.embed([original, adversarial])
        return float(before @ after)

    def _embed(self, texts: Sequence[str]) -> Floats:
        """A long text is read in parts, and the mean is over all their pieces."""
        with self._busy, torch.inference_mode():
            inputs = self._tokenizer(
                list(texts),
                padding=True,
                truncation=True,
                max_length=_MOST_PIECES,
                return_overflowing_tokens=True,
                split_special_tokens=True,
                return_tensors="pt",
            ).to(self._model.device)
            owners = inputs.pop("overflow_to_sample_mapping")
            states = self._model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
            sums = states.new_zeros(len(texts), states.shape[2]).index_add_(
                0, owners, states.sum(1)
            )
            return torch.nn.functional.normalize(sums).cpu().numpy()


class Similar(Check):
    def __init__(self, language: Language, device_name: str, least: float) -> None:
        self._encoder, self._least = SentenceEncoder(language, device_name), least
        self.name = self._encoder.name
        self._vectors: WeakKeyDictionary[Pool, dict[str, Floats]] = WeakKeyDictionary()

    def likeness(self, pool: Pool, states: Sequence[State]) -> Floats:
        pairs, vectors = (
            [_passages(pool, state) for state in states],
            self._vectors.setdefault(pool, {}),
        )
        if new := list(
            dict.fromkeys(text for pair in pairs for text in pair if text not in vectors)
        ):
            vectors.update(zip(new, self._encoder.embed(new), strict=True))
        cosines = np.array([vectors[old] @ vectors[new] for old, new in pairs], float)
        return np.where(cosines >= self._least, cosines, -np.inf)

    def accepts(self, pool: Pool, state: State) -> bool:
        return not state or bool(np.isfinite(self.likeness(pool, [state])[0]))


def _passages(pool: Pool, state: State) -> tuple[str, str]:
    """The original around the newest edit, and what all the edits make of that passage."""
    text, spans, edits = pool.document.text, pool.document.spans, pool.edits(state)
    position = bisect.bisect(spans, (edits[-1].start,))
    start = spans[position - _CONTEXT_WORDS][0] if position > _CONTEXT_WORDS else 0
    stop = position + _CONTEXT_WORDS
    end = spans[stop][1] if stop < len(spans) else len(text)
    ((new_start, new_end),) = edited_spans([(start, end)], edits)
    edited = pool.edited(state).text
    return text[start:end], edited[new_start if start else 0 : new_end if end < len(text) else None]
