"""A masked language model's view of what could stand in a span."""

import bisect
import threading
from collections.abc import Sequence
from typing import Any

import torch

from textadv.errors import UsageError
from textadv.language.document import Document
from textadv.language.words import Span
from textadv.victims.batching import Halving
from textadv.victims.hub.pretrained import Pieces, Tokeniser, open_pretrained
from textadv.victims.neural import choose_device, weights_fingerprint

_CONTEXT_WORDS = 24  # On either side.
_MOST_PROMPTS = 256


class MaskedModel:
    def __init__(self, name: str, device_name: str, flag: str) -> None:
        model, tokenizer, missing = open_pretrained("AutoModelForMaskedLM", name, trust=None)
        if missing or tokenizer.mask_token_id is None:
            raise UsageError(
                f"{flag} {name} is not a masked language model; "
                "try distilbert/distilbert-base-uncased"
            )
        self.name = f"{model.config.model_type}@{weights_fingerprint(model)}"
        self._device = choose_device(device_name)
        self._model = model.to(self._device)
        self.tokeniser = Tokeniser(tokenizer, model)
        self._busy, self._batches = threading.Lock(), Halving(_MOST_PROMPTS)

    def _prompt(self, document: Document, span: Span, masks: int) -> Pieces:
        (start, end), spans = span, document.spans
        position = bisect.bisect(spans, (start,))
        left = spans[position - _CONTEXT_WORDS][0] if position > _CONTEXT_WORDS else 0
        right = max(end, spans[min(len(spans) - 1, position + _CONTEXT_WORDS)][1] if spans else 0)
        aligned = self.tokeniser.align(Document(document.text[left:right]))
        mask = self.tokeniser.original.mask_token_id
        prompt = aligned.replaced((start - left, end - left), [mask] * masks)
        return prompt if len(prompt) <= self.tokeniser.limit else aligned.pieces

    def at_masks(self, document: Document, slots: Sequence[tuple[Span, int]]) -> Any:
        """For each span and number of masks in its place, the log-probabilities at the masks."""
        prompts = [self._prompt(document, *slot) for slot in slots]
        return [scores for part in self._batches.in_parts(self._run, prompts) for scores in part]

    def _run(self, prompts: Sequence[Pieces]) -> Any:
        inputs = self.tokeniser.tensors(prompts, self._device)
        is_mask = inputs["input_ids"] == self.tokeniser.original.mask_token_id
        with self._busy, torch.inference_mode():
            logits = self._model(**inputs).logits[is_mask]
        return logits.log_softmax(1).cpu().split(is_mask.sum(1).tolist())
