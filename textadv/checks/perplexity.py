"""How much more an adversarial text surprises GPT-2 than its original, as papers report it."""

import math

import torch

from textadv.victims.hub.pretrained import open_pretrained
from textadv.victims.neural import choose_device, weights_fingerprint

MODEL = "openai-community/gpt2"


class Perplexity:
    def __init__(self, device_name: str) -> None:
        model, self._tokenizer, _ = open_pretrained("AutoModelForCausalLM", MODEL, trust=None)
        self.name = f"gpt2@{weights_fingerprint(model)}"
        self._model = model.to(choose_device(device_name))

    def ratio(self, original: str, adversarial: str) -> float | None:
        before, after = self._mean_loss(original), self._mean_loss(adversarial)
        return None if before is None or after is None else math.exp(after - before)

    def _mean_loss(self, text: str) -> float | None:
        """A text longer than the model's window is read in parts."""
        ids = self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        size, total = self._model.config.max_position_embeddings - 1, 0.0
        for start in range(0, len(ids), size):
            part = [self._tokenizer.bos_token_id, *ids[start : start + size]]
            pieces = torch.tensor([part], device=self._model.device)
            with torch.inference_mode():
                total += self._model(pieces, labels=pieces).loss.item() * (len(part) - 1)
        return total / len(ids) if ids else None
