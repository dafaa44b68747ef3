"""`predict`: a model's classes and probabilities for a row's text and its adversarial text."""

from textadv.language.document import Document
from textadv.signature import signature
from textadv.streams.records import Row, six_decimals, texts_to_judge
from textadv.victims.scores import probabilities
from textadv.victims.victim import Victim


class Predictor:
    key = "predict"

    def __init__(self, victim: Victim) -> None:
        self.victim = victim
        self.signature = signature(model=victim.name, **victim.settings)
        self.former_signature = victim.as_formerly(self.signature)

    def __call__(self, row: Row) -> Row:
        document = Document.of_row(row)
        result: Row = {"model": self.victim.name, "gold": self.victim.classes.gold_of(row)}
        for side, text in texts_to_judge(row).items():
            result[side] = self._verdict(document.with_text(text))
        return {**row, self.key: {**result, "signature": self.signature}}

    def _verdict(self, document: Document) -> Row:
        # One text a call: its neighbours in a batch would change its last digits.
        probs = probabilities(self.victim.score([document]).logits[0])
        names = self.victim.classes.names
        return {
            "label": names[probs.argmax()],
            "prob": six_decimals(probs.max()),
            "probs": dict(zip(names, map(six_decimals, probs), strict=True)),
        }
