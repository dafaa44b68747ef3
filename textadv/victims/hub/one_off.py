"""A BERT or DistilBERT classifier for one sentence, with no import of torch or transformers.

It runs the model's own weights in NumPy. The first call checks that against the model itself,
and caches the tokeniser and the name. A confirming call near a tie goes to the model.
"""

import contextlib
import functools
import importlib.metadata
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtr
from tokenizers import Tokenizer

from textadv.errors import UsageError
from textadv.resources.download import cache_folder
from textadv.resources.files import atomic_file, stamp
from textadv.signature import fingerprint
from textadv.text.document import Document
from textadv.text.words import Span
from textadv.victims.classes import ClassNames
from textadv.victims.hub.files import at_hand
from textadv.victims.hub.numpy_bert import Bert, weights_in
from textadv.victims.hub.pieces import Aligned, Pieces
from textadv.victims.neural import finite
from textadv.victims.scores import LinearHead, Scores
from textadv.victims.victim import Victim

_WEIGHTS = "model.safetensors"
_PIECES_AT_ONCE = 256
_LARGEST_ERROR = 1e-4  # In logits.
_CHECK_TEXTS = ("Good.", "NOT so gööd, [SEP] <mask> it's 4.50 中文!", "A dull, endless film. " * 8)
_DISTILBERT_AS_BERT = {
    "distilbert.": "",
    "transformer.": "encoder.",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "pre_classifier": "pooler.dense",
}


class OneOffVictim(Victim):
    tie = 1000 * _LARGEST_ERROR

    def __init__(self, file: Path, facts: dict[str, Any], load: Callable[[], Victim]) -> None:
        super().__init__(ClassNames(facts["classes"]), batch_size=32)
        self.name, self.title, self._facts, self.load = facts["name"], facts["title"], facts, load
        self._tokeniser = Tokenizer.from_str(facts["tokeniser"])
        self._tokeniser.encode_special_tokens = True  # A user's [SEP] stays text.
        weights, self._is_distilled = weights_in(file), self.name.startswith("distilbert@")
        for old, new in _DISTILBERT_AS_BERT.items() if self._is_distilled else ():
            weights = {name.replace(old, new): array for name, array in weights.items()}
        self._bert = Bert(weights, facts["layers"], facts["heads"], ndtr)
        self.head = LinearHead(
            *(weights[f"classifier.{p}"].astype(float) for p in ("weight", "bias"))
        )

    def _align(self, document: Document) -> Aligned:
        found = self._tokeniser.encode(document.text)
        pairs = zip(found.offsets, found.sequence_ids, strict=True)
        spans = [span if sequence == 0 else None for span, sequence in pairs]
        return Aligned(Pieces(found.ids), spans, len(spans) >= self._facts["limit"])

    def encode(self, documents: Sequence[Document]) -> list[Pieces]:
        return [self._align(document).pieces for document in documents]

    def encode_blanked(self, document: Document, spans: Sequence[Span]) -> list[Pieces]:
        aligned = self._align(document)
        return [aligned.replaced(span, [self._facts["unknown"]]) for span in spans]

    def visible_words(self, document: Document) -> int:
        return self._align(document).visible_words(document)

    def skips_start(self, document: Document) -> bool:
        return self._align(document).skips_start(document)

    def run(self, batch: Sequence[Pieces]) -> Scores:
        size = max(1, _PIECES_AT_ONCE // max(map(len, batch)))
        parts = (self._bert.states(batch[at : at + size]) for at in range(0, len(batch), size))
        firsts = np.stack([layers[-1][0] for part in parts for layers in part])
        pooled = self._bert.linear("pooler.dense", firsts)
        vectors = pooled.clip(min=0) if self._is_distilled else np.tanh(pooled)
        return finite(vectors, self._bert.linear("classifier", vectors))

    def score_afresh(self, documents: Sequence[Document]) -> Scores:
        return self.load().score_afresh(documents)


_kept: dict[object, OneOffVictim] = {}


def _facts_of(victim: Any, file: Path) -> dict[str, Any]:
    """Empty unless NumPy gives the model's own pieces and scores."""
    config, documents = victim.network.config, list(map(Document, _CHECK_TEXTS))
    with_long = [*documents, Document("Good and " * victim.tokeniser.limit + "bad.")]
    pieces = victim.encode(with_long)  # This leaves the tokeniser set to cut long texts.
    facts = {
        "name": victim.name,
        "title": victim.title,
        "classes": victim.classes.names,
        "layers": config.num_hidden_layers,
        "heads": config.num_attention_heads,
        "limit": victim.tokeniser.limit,
        "unknown": victim.tokeniser.original.unk_token_id,
        "tokeniser": victim.tokeniser.original.backend_tokenizer.to_str(),
    }
    if victim.is_multi_label or victim.settings["vector"] or facts["unknown"] is None:
        return {}
    with contextlib.suppress(KeyError, ValueError, TypeError):  # Its weights are of another form.
        twin = OneOffVictim(file, facts, lambda: victim)
        own, logits = victim.score_afresh(documents).logits, twin.score(documents).logits
        if twin.encode(with_long) == pieces and own.shape == logits.shape:
            return facts if np.abs(own - logits).max() < _LARGEST_ERROR else {}
    return {}


def one_off_victim(spec: str, load: Callable[[], Victim], keep: bool = False) -> Victim:
    """`load` gives the model itself, which serves where NumPy cannot. A server keeps the copy."""
    load = functools.cache(load)
    if at_hand(spec, _WEIGHTS) is None:
        load()  # This may download it.
    if (file := at_hand(spec, _WEIGHTS)) is None:
        return load()
    version = importlib.metadata.version("transformers")
    key = [version, stamp([*Path(__file__).parent.glob("*.py"), *file.parent.iterdir()])]
    try:
        cached = cache_folder() / "one-off" / f"{fingerprint(bytes(file.absolute()))}.json"
    except UsageError:
        return load()
    facts = None
    with contextlib.suppress(OSError, ValueError, TypeError):
        stored_key, stored = json.loads(cached.read_bytes())
        facts = stored if stored_key == key else None
    if facts is None:
        kind = type(getattr(load(), "network", None)).__name__
        is_bert = kind in ("BertForSequenceClassification", "DistilBertForSequenceClassification")
        facts = _facts_of(load(), file) if is_bert else {}
        with contextlib.suppress(OSError), atomic_file(cached) as draft:
            draft.write(json.dumps([key, facts]).encode())
    if not facts:
        return load()
    kept = _kept.get(identity := (cached, *key))
    victim = kept or OneOffVictim(file, facts, load)
    victim.load = load
    return _kept.setdefault(identity, victim) if keep else victim
