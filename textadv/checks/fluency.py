"""`--fluency`: a masked language model drops the synonyms that do not fit their context."""

import math
import threading
from collections.abc import Sequence
from typing import Any

import torch

from textadv.edits.synonyms import Words
from textadv.errors import UsageError
from textadv.language.document import Document
from textadv.victims.hub.pretrained import Pieces, Tokeniser, open_pretrained
from textadv.victims.neural import choose_device, weights_fingerprint

_CONTEXT_WORDS = 24  # On either side.
_BATCH = 16
# A synonym fits if it is likely in itself, or not far less likely than the writer's own word.
_LIKELY = math.log(1e-3)
_RELATIVE = math.log(1 / 30)


class FluencyFilter:
    def __init__(self, name: str, device_name: str) -> None:
        model, tokenizer, missing = open_pretrained("AutoModelForMaskedLM", name, trust=False)
        if missing or tokenizer.mask_token_id is None:
            raise UsageError(
                f"--fluency {name} is not a masked language model; "
                "try distilbert/distilbert-base-uncased"
            )
        self.name = f"{model.config.model_type}@{weights_fingerprint(model)}"
        self._device = choose_device(device_name)
        self._model = model.to(self._device)
        self._tokeniser = Tokeniser(tokenizer, model)
        self._busy = threading.Lock()

    def __call__(
        self, document: Document, positions: Sequence[int], synonyms: Sequence[Words]
    ) -> list[Words]:
        """The context is the original text, so that one swap cannot excuse the next."""
        # A word of several pieces needs a prompt with as many masks.
        fillers: dict[tuple[int, int], dict[str, list[int]]] = {}
        for position, words in zip(positions, synonyms, strict=True):
            for word in (document.words[position], *words):
                if ids := self._tokeniser.word_pieces(document.edit_record(position, word)["new"]):
                    fillers.setdefault((position, len(ids)), {})[word] = ids
        fit: dict[tuple[int, str], float] = {}
        slots = list(fillers)
        for start in range(0, len(slots), _BATCH):
            batch = slots[start : start + _BATCH]
            for slot, scores in zip(batch, self._at_masks(document, batch), strict=True):
                for word, ids in fillers[slot].items():
                    if len(scores) == len(ids):
                        fit[slot[0], word] = scores[range(len(ids)), ids].sum().item()

        def fitting(position: int, words: Words) -> Words:
            least = min(_LIKELY, fit.get((position, document.words[position]), 0) + _RELATIVE)
            return tuple(word for word in words if fit.get((position, word), -math.inf) >= least)

        return list(map(fitting, positions, synonyms))

    def _prompt(self, document: Document, position: int, masks: int) -> Pieces:
        spans = document.spans
        left = spans[max(0, position - _CONTEXT_WORDS)][0]
        right = spans[min(len(spans) - 1, position + _CONTEXT_WORDS)][1]
        aligned = self._tokeniser.align(Document(document.text[left:right]))
        start, end = spans[position]
        mask = self._tokeniser.original.mask_token_id
        prompt = aligned.replaced((start - left, end - left), [mask] * masks)
        return prompt if len(prompt) <= self._tokeniser.limit else aligned.pieces

    def _at_masks(self, document: Document, slots: Sequence[tuple[int, int]]) -> Any:
        """For each prompt, the log-probabilities at its masks."""
        prompts = [self._prompt(document, *slot) for slot in slots]
        inputs = self._tokeniser.tensors(prompts, self._device)
        is_mask = inputs["input_ids"] == self._tokeniser.original.mask_token_id
        with self._busy, torch.inference_mode():
            logits = self._model(**inputs).logits[is_mask]
        return logits.log_softmax(1).cpu().split(is_mask.sum(1).tolist())
