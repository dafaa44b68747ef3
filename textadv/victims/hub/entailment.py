"""`--task zero-shot`: a class is as likely as the text's entailing a sentence about it."""

from collections.abc import Callable, Sequence

import numpy as np

from textadv.errors import UsageError
from textadv.io.records import to_json
from textadv.options import ModelOptions
from textadv.signature import fingerprint
from textadv.text.document import Document
from textadv.victims.classes import ClassNames
from textadv.victims.hub.pieces import Aligned
from textadv.victims.hub.transformer import TransformerVictim
from textadv.victims.prompts import about_each_class
from textadv.victims.scores import LinearHead, Scores
from textadv.victims.victim import TextVictim


class EntailmentVictim(TextVictim):
    """It scores as transformers' zero-shot pipeline does."""

    def __init__(self, model: TransformerVictim, options: ModelOptions) -> None:
        super().__init__(ClassNames(list(options.described_classes)), batch_size=32)
        self._model, self._claims = model, about_each_class(options, "This example is {class}.")
        outputs = [name.casefold() for name in model.classes.names]
        entailing = [index for index, name in enumerate(outputs) if name.startswith("entail")]
        if not entailing:
            raise UsageError(
                f"--task zero-shot needs an entailment model, and this one's classes are "
                f"{str(model.classes)[:80]}; try cross-encoder/nli-deberta-v3-xsmall"
            )
        self._yes = entailing[0]
        denying = (i for i, name in enumerate(outputs) if name.startswith(("contra", "not")))
        self._no = next(denying, 0 if self._yes else -1)
        self.is_multi_label = options.multi_label
        self.device_name, self.on_gpu = model.device_name, model.on_gpu
        self.head = LinearHead.identity(len(self.classes))
        self.name = f"zero-shot@{fingerprint(to_json([model.name, self._claims]))}"
        self.settings = {**model.settings, "vector": "logits", "classes": self.classes}

    def set_batch_size(self, size: int) -> None:
        self._model.set_batch_size(size)

    def _align(self, text: str) -> Aligned:
        return self._model.tokeniser.align(Document(text, after=max(self._claims, key=len)))

    def visible_characters(self, text: str) -> int:
        aligned = self._align(text)
        return aligned.end if aligned.truncated else len(text)

    def skips_start(self, document: Document) -> bool:
        (text,) = self.encode([document])
        return self._align(text).skips_start(Document(text))

    def run(self, batch: Sequence[str]) -> Scores:
        return self._by(self._model.score, batch)

    def score_afresh(self, documents: Sequence[Document]) -> Scores:
        return self._by(self._model.score_afresh, self.encode(documents))

    def _by(self, score: Callable[[Sequence[Document]], Scores], batch: Sequence[str]) -> Scores:
        pairs = [Document(text, after=claim) for text in batch for claim in self._claims]
        outputs = score(pairs).logits.reshape(len(batch), len(self._claims), -1)
        logits = outputs[..., self._yes]
        if self.is_multi_label:
            logits = logits - outputs[..., self._no]
        return Scores(np.array(logits), logits)
