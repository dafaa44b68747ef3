"""Any Hugging Face sequence classifier as a victim."""

import functools
import itertools
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textadv.errors import UsageError
from textadv.text.document import Document
from textadv.text.pool import Pool
from textadv.text.words import Span
from textadv.victims.batching import Batcher, Halving
from textadv.victims.classes import ClassNames
from textadv.victims.hub.converted import Converted
from textadv.victims.hub.matrices import Frozen, rough_type
from textadv.victims.hub.patching import Patch, Trace
from textadv.victims.hub.pieces import Pieces
from textadv.victims.hub.pretrained import Tokeniser, open_pretrained
from textadv.victims.hub.probe import TransformerProbe
from textadv.victims.hub.recall import Recall
from textadv.victims.neural import (
    NeuralVictim,
    finite_scores,
    head_of,
    to_numpy,
    weights_fingerprint,
)
from textadv.victims.probe import Meter, Probe
from textadv.victims.scores import Floats, LinearHead, Scores

_CHECK_TEXTS = ("Good.", "A longer text, which makes the other one need some padding.")
_MIXED_TEXTS = (
    "Not bad, I suppose, though hardly good.",
    "It was fine at first, and then it was not.",
    "They said that the bus comes at 4, so call me.",
    "Wh4t a str@nge, wonderful mess.",
    "You are no help at all.",
)
# In logits. DistilBERT errs by under 0.1 on these texts, and by up to 1.2 near its boundary.
_LEAST_ROUGH_ERROR, _ROUGH_SAFETY = 2.0, 20
_LEAST_TIE, _TIE_SAFETY = 0.01, 1000
_MOST_PATCHES = 100_000  # Until memory runs out, a trace's own chunks decide.


def load_transformer(
    name: str, trust: bool, new_classes: ClassNames | None = None
) -> "TransformerVictim":
    """With `new_classes`, it is about to be fine-tuned, and may get a new head."""
    config: dict[str, Any] = {}
    if new_classes is not None:
        config = {
            "id2label": dict(enumerate(new_classes.names)),
            "label2id": {label: index for index, label in enumerate(new_classes.names)},
            "problem_type": "single_label_classification",
            "ignore_mismatched_sizes": True,
        }
    kind = "AutoModelForSequenceClassification"
    model, tokenizer, missing = open_pretrained(kind, name, trust, **config)
    if missing and new_classes is None:
        raise UsageError(
            f"{name} is not a trained classifier (it lacks {missing[0]}); "
            f"give a --task, or fine-tune it with `textadv train --arch {name}`"
        )
    victim = classifier_of(model, tokenizer, name)
    victim.converted = Converted(victim.name)  # No one else holds these weights, to change them.
    return victim


def classifier_of(model: Any, tokenizer: Any, name: str) -> "TransformerVictim":
    problem = model.config.problem_type
    if problem == "regression":
        raise UsageError(
            f"{name} has a regression head, and textadv needs classes; "
            "wrap it in a function that returns class probabilities, as -m FILE.py:NAME"
        )
    victim = TransformerVictim(model, tokenizer)
    if problem == "multi_label_classification" and model.config.num_labels > 1:
        victim.is_multi_label = True
    return victim


def _set_padding(network: Any, padding: int) -> None:
    network.config.get_text_config().pad_token_id = padding


class TransformerVictim(NeuralVictim):
    network: Any
    converted: Converted

    def __init__(self, model: Any, tokenizer: Any) -> None:
        config = model.config
        labels = [config.id2label[index] for index in range(config.num_labels)]
        super().__init__(model, ClassNames(labels if len(labels) > 1 else (0, 1)), batch_size=32)
        self.tokeniser = Tokeniser(tokenizer, model)
        _set_padding(model, self.tokeniser.padding)
        self.word_pieces = functools.lru_cache(maxsize=100_000)(self.tokeniser.word_pieces)
        self.name = self.identity()
        self._busy = threading.RLock()  # Hooks on a shared module must not see another's call.
        linear = (m for m in reversed(list(model.modules())) if isinstance(m, nn.Linear))
        self._last_layer = next((m for m in linear if m.out_features == len(labels)), None)
        self._pads = True
        self._view: Frozen | None = None
        self._is_placed = False
        self._patches_at_once = Halving(_MOST_PATCHES)
        self.score_roughly = Batcher(self._run_roughly, self.score_encoded.size)
        self._score_untouched = Batcher(self._run_untouched, self.score_encoded.size)
        self._check()

    def _check(self) -> None:
        """Trust the last layer, and padding, only if they reproduce the model's own logits."""
        texts = self.encode([Document(text) for text in _CHECK_TEXTS])
        together, alone = super().run(texts), super().run(texts[:1])
        self._pads = np.allclose(together.logits[:1], alone.logits, atol=1e-3)
        self.weights_changed()
        vector = alone.vectors[0]
        fits = vector.shape == self.head.weight.shape[1:]
        if not fits or not np.allclose(self.head.logits(vector), alone.logits[0], atol=1e-3):
            self._last_layer = None
        self.settings["vector"] = None if self._last_layer else "logits"
        self.weights_changed()

    def place(self, device: torch.device, dtype: str) -> None:
        converted = self.converted
        super().place(device, dtype)
        self._is_placed, self.converted = True, converted

    def set_batch_size(self, size: int) -> None:
        self.score_encoded.size = self.score_roughly.size = self._score_untouched.size = size

    def identity(self) -> str:
        return f"{self.network.config.model_type}@{weights_fingerprint(self.network)}"

    def _token_of(self, word: str) -> int | None:
        pieces = self.word_pieces(word)
        is_own = len(pieces) == 1 and pieces[0] not in self.tokeniser.special
        return pieces[0] if is_own else None

    def vector_of(self, word: str) -> Floats | None:
        token, table = self._token_of(word), self.network.get_input_embeddings().weight
        return None if token is None else to_numpy(table[token]).copy()

    @torch.no_grad()
    def set_vectors(self, vectors: Mapping[str, Floats]) -> None:
        tokens = self.tokeniser.add_words([w for w in vectors if self._token_of(w) is None])
        self.word_pieces.cache_clear()
        if tokens > len(self.network.get_input_embeddings().weight):
            self.network.resize_token_embeddings(tokens, mean_resizing=False)
        table = self.network.get_input_embeddings().weight
        for word, vector in vectors.items():
            if (token := self._token_of(word)) is not None:
                table[token] = table.new_tensor(vector)
        self.weights_changed()

    def limit_length(self, tokens: int | None) -> int:
        self.tokeniser.limit = min(self.tokeniser.limit, tokens or self.tokeniser.limit)
        return int(self.tokeniser.limit)

    def weights_changed(self) -> None:
        self._view, self.converted = None, Converted(None)
        self._exact, self._rough = Recall(super().run), Recall(self._run_in_rough_type)
        for measured in ("rough_error", "tie"):
            vars(self).pop(measured, None)
        if self._last_layer is None:
            self.head = LinearHead.identity(len(self.classes))
            return
        self.head = head_of(self._last_layer)
        if self._last_layer.out_features == 1:
            weight, bias = self.head.weight, self.head.bias
            self.head = LinearHead(np.vstack([0 * weight, weight]), np.append(0, bias))

    def encode(self, documents: Sequence[Document]) -> list[Pieces]:
        return self.tokeniser.encode(documents)

    def encode_blanked(self, document: Document, spans: Sequence[Span]) -> list[Pieces]:
        return self.tokeniser.encode_blanked(document, spans)

    def visible_words(self, document: Document) -> int:
        return self.tokeniser.visible_words(document)

    def skips_start(self, document: Document) -> bool:
        return self.tokeniser.align(document).skips_start(document)

    def _logits(self, network: Any, batch: Sequence[Pieces]) -> Tensor:
        with self._busy:
            if not self.tokeniser.has_own_padding:
                _set_padding(network, self.tokeniser.padding_for(batch))
            logits: Tensor = network(**self.tokeniser.tensors(batch, self.device)).logits
        # The softmax of (0, z) is the sigmoid of z.
        return nn.functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits

    def forward(self, batch: Sequence[Pieces]) -> tuple[Tensor, Tensor]:
        is_frozen = self._is_placed and torch.is_inference_mode_enabled()
        with self._busy:
            return self._through(self._frozen(None) if is_frozen else self.network, batch)

    def score_afresh(self, documents: Sequence[Document]) -> Scores:
        """By the user's own network, with none of the view's short cuts."""
        return self._score_untouched(self.encode(documents))

    def _run_untouched(self, batch: Sequence[Pieces]) -> Scores:
        with torch.inference_mode():
            return finite_scores(*self._through(self.network, batch))

    def _through(self, network: Any, batch: Sequence[Pieces]) -> tuple[Tensor, Tensor]:
        if not self._pads and len(set(map(len, batch))) > 1:
            alike = (list(group) for _, group in itertools.groupby(batch, len))
            vectors_of, logits_of = zip(*(self._through(network, g) for g in alike), strict=True)
            return torch.cat(vectors_of), torch.cat(logits_of)
        if self._last_layer is None:
            logits = self._logits(network, batch)
            return logits, logits
        inputs: list[Tensor] = []
        with self._busy, self._last_layer.register_forward_pre_hook(lambda _, x: inputs.extend(x)):
            logits = self._logits(network, batch)
        vectors = inputs[-1] if inputs else logits
        if vectors.ndim == 3:  # A decoder scores every position, and keeps the last.
            vectors = vectors[range(len(batch)), [len(pieces) - 1 for pieces in batch]]
        return vectors, logits

    @property
    def rough_type(self) -> torch.dtype | None:
        """The precision in which candidates may be ranked, if not the model's own."""
        return rough_type(self.device) if self._pads and not self.settings.get("dtype") else None

    def _frozen(self, precision: torch.dtype | None) -> Any:
        """It keeps that precision for as long as the caller holds the lock."""
        if self._view is None:
            texts = self.encode([Document("Good."), Document("Not so good.")])
            check = functools.partial(self._logits, batch=texts)
            with torch.inference_mode(False):  # A gradient will pass through it.
                self._view = Frozen(self.network, self._last_layer, check, self.converted)
        return self._view.in_precision(precision)

    def run(self, batch: Sequence[Pieces]) -> Scores:
        return self._exact(batch, self.tokeniser.limit, self.device.type == "cpu")

    def _run_roughly(self, batch: Sequence[Pieces]) -> Scores:
        return self._rough(batch, self.tokeniser.limit, self.device.type == "cpu")

    def _run_in_rough_type(self, batch: Sequence[Pieces]) -> Scores:
        with self._busy, torch.inference_mode():
            return finite_scores(*self._through(self._frozen(self.rough_type), batch))

    def screen(self, documents: Sequence[Document]) -> Scores:
        return self.score_roughly(self.encode(documents))

    @functools.cached_property
    def rough_error(self) -> float:
        if not self.rough_type:
            return 0.0
        texts = self.encode(list(map(Document, _MIXED_TEXTS)))
        errors = self._run_in_rough_type(texts).logits - self.run(texts).logits
        return max(_LEAST_ROUGH_ERROR, _ROUGH_SAFETY * float(np.median(np.ptp(errors, axis=1))))

    @functools.cached_property
    def tie(self) -> float:
        texts = self.encode(list(map(Document, _MIXED_TEXTS)))
        errors = self.run(texts).logits - self._run_untouched(texts).logits
        return max(_LEAST_TIE, _TIE_SAFETY * float(np.abs(errors).max()))

    def _guide(self) -> Any:
        return self._frozen(self.rough_type) if self.rough_type else self.network

    def trace(self, pieces: Pieces, weights: Floats) -> Trace:
        """With the gradient of `weights @ logits`."""
        with self._busy:
            network = self._guide()
            # An encoder-decoder reads through modules of its own, which only share this table.
            table = network.get_input_embeddings()
            readers = (m for m in network.modules() if isinstance(m, nn.Embedding))
            tables = [m for m in readers if m.weight is table.weight] or [table]
            return Trace(lambda: self._logits(network, [pieces]).float(), weights, tables)

    def effects(self, trace: Trace, pieces: Pieces, patches: Sequence[Patch]) -> Floats:
        def run(chunk: Sequence[Patch]) -> None:
            self._guide()(**self.tokeniser.patch_tensors(pieces, chunk, self.device))

        with self._busy:
            parts = self._patches_at_once.in_parts(lambda some: trace.effects(some, run), patches)
        return to_numpy(torch.cat(parts))

    @functools.cached_property
    def can_patch(self) -> bool:
        """Trust patching only if each piece, put back in its place out of turn, changes nothing."""
        (pieces,) = self.encode([Document(_CHECK_TEXTS[1])])
        trace = self.trace(pieces, np.eye(len(self.classes))[-1])
        places = range(len(pieces) - 2, 1, -1)
        if not trace.can_patch or not places:
            return False
        patches = [Patch(range(p, p + 1), [pieces[p - shift]]) for shift in (0, 1) for p in places]
        try:
            same, other = np.abs(self.effects(trace, pieces, patches)).reshape(2, -1).max(1)
        except (TypeError, ValueError, RuntimeError, IndexError):
            return False
        return bool(same < 0.1 * other)

    def probe(self, pool: Pool, meter: Meter) -> Probe:
        return TransformerProbe(self, pool, meter)

    def save(self, folder: Path) -> dict[str, Any]:
        self.tokeniser.original.model_max_length = self.tokeniser.limit
        if self.network.config.num_labels > 1:
            self.network.config.id2label = dict(enumerate(self.classes.names))
            self.network.config.label2id = {n: i for i, n in enumerate(self.classes.names)}
        _set_padding(self.network, self.tokeniser.padding)
        self.network.save_pretrained(folder)
        self.tokeniser.original.save_pretrained(folder)
        return {"arch": "transformer"}
