"""A classifier in ONNX: a transformer beside its tokeniser, or a pipeline that takes strings."""

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import transformers

from textadv.errors import RowError, UsageError, one_line
from textadv.notes import note
from textadv.options import ModelOptions
from textadv.signature import fingerprint
from textadv.text.document import Document
from textadv.text.words import Span
from textadv.victims.blackbox.function import FunctionVictim
from textadv.victims.classes import ClassNames
from textadv.victims.hub.pieces import Pieces
from textadv.victims.hub.pretrained import Tokeniser, open_tokenizer
from textadv.victims.hub.runtime import open_model
from textadv.victims.scores import LinearHead, Scores
from textadv.victims.victim import Victim

ONNX_FILES = ("model.onnx", "onnx/model.onnx")
_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(float)": np.float32}


def load_onnx(file: Path, name: str, options: ModelOptions) -> Victim:
    """`name` is where its tokeniser and its config are."""
    if idle := options.given("dtype", *(() if options.device == "cpu" else ("device",))):
        note(
            f"no effect of {', '.join(idle)} on an ONNX model, which runs on the processor as it is"
        )
    try:
        session = open_model(file, torch.get_num_threads())
        # A large model keeps its weights in a second file.
        identity = fingerprint(
            *(part.read_bytes() for part in sorted(file.parent.glob(f"{file.name}*")))
        )
        if session.get_inputs()[0].type == "tensor(string)":
            victim = FunctionVictim(_OfStrings(session), options)
            victim.name = f"onnx@{identity}"
            return victim
        return _OfTokens(session, identity, name, options)
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(
            f"cannot load the model {file}: {one_line(error)}; give a text classifier, "
            "with its config.json and tokeniser beside it"
        ) from None


class _OfStrings:
    """As skl2onnx writes one: its last output has the probabilities."""

    def __init__(self, session: Any) -> None:
        self._session = session

    def __call__(self, texts: list[str]) -> Any:
        (given,) = self._session.get_inputs()
        strings = np.array(texts, object).reshape(-1, *[1] * (len(given.shape) - 1))
        return self._session.run(None, {given.name: strings})[-1]


class _OfTokens(Victim):
    def __init__(self, session: Any, identity: str, name: str, options: ModelOptions) -> None:
        trust = options.trust_remote_code
        tokenizer = open_tokenizer(name, trust)
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=trust)
        self._session, self._inputs = session, session.get_inputs()
        self._tokeniser = Tokeniser(tokenizer, SimpleNamespace(config=config, base_model=None))
        # An export may have fixed the number of texts, or of their tokens.
        self._rows, self._width = (n if isinstance(n, int) else None for n in self._inputs[0].shape)
        self._tokeniser.limit = self._width or self._tokeniser.limit
        logits = self._logits(self.encode([Document("Good.")]))
        if logits.shape != (1, config.num_labels) or config.problem_type == "regression":
            raise ValueError("its output is not one score a class")
        labels = [config.id2label[index] for index in range(config.num_labels)]
        super().__init__(ClassNames(labels if len(labels) > 1 else (0, 1)), batch_size=32)
        is_multi_label = options.multi_label or config.problem_type == "multi_label_classification"
        self.is_multi_label = is_multi_label and len(labels) > 1
        self.name, self.head = f"onnx@{identity}", LinearHead.identity(len(self.classes))
        self.settings["vector"] = "logits"

    def encode(self, documents: Sequence[Document]) -> list[Pieces]:
        return self._tokeniser.encode(documents)

    def encode_blanked(self, document: Document, spans: Sequence[Span]) -> list[Pieces]:
        return self._tokeniser.encode_blanked(document, spans)

    def visible_words(self, document: Document) -> int:
        return self._tokeniser.visible_words(document)

    def skips_start(self, document: Document) -> bool:
        return self._tokeniser.align(document).skips_start(document)

    def _logits(self, batch: Sequence[Pieces]) -> Any:
        count, filler = len(batch), Pieces.of([self._tokeniser.padding] * (self._width or 1), None)
        batch = [*batch, *[batch[0]] * ((self._rows or count) - count)]
        tensors = self._tokeniser.tensors([*batch, filler], torch.device("cpu"))
        tensors.setdefault("token_type_ids", torch.zeros_like(tensors["input_ids"]))
        tensors["position_ids"] = (tensors["attention_mask"].cumsum(1) - 1).clamp(min=0)
        feed = {i.name: tensors[i.name][:-1].numpy().astype(_TYPES[i.type]) for i in self._inputs}
        return self._session.run(None, feed)[0][:count].astype(float)

    def run(self, batch: Sequence[Pieces]) -> Scores:
        has_mask = any(given.name == "attention_mask" for given in self._inputs)
        size = (self._rows or len(batch)) if has_mask and self._tokeniser.has_own_padding else 1
        try:
            parts = [self._logits(batch[at : at + size]) for at in range(0, len(batch), size)]
        except Exception as error:
            raise RowError(f"the ONNX model failed with {one_line(error)}") from None
        if not np.isfinite(logits := np.concatenate(parts)).all():
            raise RowError("the model's output is not a number; export it in float32")
        logits = np.pad(logits, ((0, 0), (len(self.classes) - logits.shape[1], 0)))
        return Scores(logits, logits)
