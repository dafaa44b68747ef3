"""`judge`: whether a row's adversarial text keeps the meaning and the grammar of its text."""

from collections.abc import Iterable, Iterator

from textadv.checks.judge.alignment import edits_between
from textadv.checks.judge.encoder import Encoder
from textadv.checks.judge.judge import Judge, note_unreadable, validity
from textadv.errors import RowError
from textadv.language.document import Document
from textadv.language.edit import Edit, edited_text
from textadv.language.lexicon.reading import Reading
from textadv.notes import note
from textadv.signature import signature
from textadv.streams.records import Row, error_row, six_decimals


def _edit(record: Row, text: str) -> Edit:
    start, end = record["start"], record["end"]
    agreement = next((_edit(change, text) for change in record.get("agreement", ())), None)
    return Edit(start, end, text[start:end], record["new"], "", agreement)


def _own_edits(attack: Row, text: str) -> list[Edit] | None:
    """The row's own, if it has them and they lead to its adversarial text."""
    try:
        edits = [_edit(record, text) for record in attack["edits"]]
        return edits if edited_text(text, edits) == attack["text"] else None
    except (KeyError, TypeError, AttributeError):
        return None


class RowJudge:
    key = "judge"

    def __init__(self) -> None:
        self._judge = Judge(Encoder())
        self.signature = signature(judge=self._judge.name)

    def __call__(self, row: Row) -> Row:
        attack = row.get("attack")
        if not isinstance(attack, dict) or (adversarial := attack.get("text")) is None:
            return row
        if not isinstance(adversarial, str):
            raise RowError("attack.text is not a string; give the adversarial text there")
        reading = Reading(Document(row["text"]))
        edits = _own_edits(attack, row["text"])
        edits = edits_between(reading, adversarial) if edits is None else edits
        result: Row = {"validity": None, "edits": [None] * len(edits)}
        if reading.is_english:
            chances = [self._judge.chance(reading, edit) for edit in edits]
            result["validity"] = six_decimals(validity(edits, chances))
            result["edits"] = list(map(six_decimals, chances))
        else:
            note_unreadable()
        return {**row, "judge": {**result, "signature": self.signature}}

    def filter(self, rows: Iterable[Row]) -> Iterator[Row]:
        seen = judged = 0
        for row in rows:
            try:
                done = row if "error" in row else self(row)
            except RowError as error:
                done = error_row(row, str(error))
            seen, judged = seen + 1, judged + ("attack" in done)
            yield done
        if seen and not judged:
            note("no row has an attack to judge; give rows with `text` and `attack.text`")
