"""`--edits masked`: the words that a masked language model would put in a word's place."""

from collections.abc import Iterator

from textadv.edits.masked_model import MaskedModel
from textadv.language.document import Document
from textadv.language.function_words import FUNCTION_WORDS
from textadv.language.lexicon.reading import Reading, reading_of
from textadv.language.lexicon.table import look_up
from textadv.language.pool import Proposals
from textadv.language.words import Span

MODEL = "distilbert/distilbert-base-uncased"
_PROPOSALS = 16  # A word.
_PASSAGE = 20  # Tokens.


class MaskedWords:
    def __init__(self, device_name: str) -> None:
        self._model = MaskedModel(MODEL, device_name, "--edits masked")
        self.name = f"masked@{self._model.name.partition('@')[2]}"

    def tiers(self, document: Document, length: int) -> Iterator[Proposals]:
        reading, read = reading_of(document), document.spans[length - 1][1] if length else 0
        tokens = sum(end <= read for _, end in reading.document.spans) * reading.is_english
        found: dict[Span, list[str]] = {}
        for first in range(0, tokens, _PASSAGE):
            found |= self._in_passage(reading, range(first, min(tokens, first + _PASSAGE)))
        yield Proposals("masked", list(found), list(found.values()), takes_case=True, agrees=True)

    def _in_passage(self, reading: Reading, passage: range) -> dict[Span, list[str]]:
        """The model sees the passage twice, and so the word that it is to replace (as BERT-LS)."""
        document, spans = reading.document, reading.document.spans
        positions = [position for position in passage if _is_open(reading, position)]
        if not positions:
            return {}
        start, end = spans[passage[0]][0], spans[passage[-1]][1]
        twice, shift = Document(" ".join([document.text[start:end]] * 2)), end + 1 - 2 * start
        slots = [((spans[p][0] + shift, spans[p][1] + shift), 1) for p in positions]
        found = {}
        for position, scores in zip(positions, self._model.at_masks(twice, slots), strict=True):
            likeliest = scores[0].topk(3 * _PROPOSALS).indices.tolist() if len(scores) else []
            words = self._model.tokeniser.original.convert_ids_to_tokens(likeliest)
            own = set(look_up(document.words[position]).lemmas)
            others = (w for w in words if _is_content_word(w) and own.isdisjoint(look_up(w).lemmas))
            found[spans[position]] = sorted(list(others)[:_PROPOSALS])
        return found


def _is_content_word(word: str) -> bool:
    return word.isalpha() and word not in FUNCTION_WORDS and bool(look_up(word).parts)


def _is_open(reading: Reading, position: int) -> bool:
    document = reading.document
    is_word = document.editable[position] and _is_content_word(document.words[position])
    return (
        is_word and position not in reading.names and not reading.is_frozen(position, position + 1)
    )
