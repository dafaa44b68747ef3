"""`--edits inserts`: fillers that add nothing to the meaning, where a sentence has room for one."""

import re
from collections.abc import Iterator

from textadv.language.document import Document
from textadv.language.function_words import FORMS_OF_BE, FUNCTION_WORDS, NEGATIONS
from textadv.language.lexicon.reading import Reading, reading_of
from textadv.language.lexicon.table import look_up
from textadv.language.pool import Proposals
from textadv.language.words import Span

# None of them praises, blames, strengthens or hedges.
_ANYWHERE = ("actually", "in fact", "you know", "you see", "by the way", "for the record")
_OPENING = (*_ANYWHERE, "well", "anyway", "now", "I mean", "as it happens", "to be clear", "look")
_CLOSING = (*_ANYWHERE, "as it happens", "just so you know")
_AFTER_A_VERB = ("actually", "in fact", "indeed")
_FINITE = FORMS_OF_BE - {"be", "been", "being", "'s"}
_ALREADY_LINKED = frozenset(
    ["but", "and", "or", "so", "yet", "however", "also", "well", "now", "anyway", "actually", "oh"]
)
_ENDS = (".", "!", "?")
_SHORTEST_SENTENCE = 3
_SPACED_SIGN = re.compile(r" [,.!?](?: |$)")  # As in text that was tokenised before.


def _sentences(reading: Reading, tokens: int) -> Iterator[range]:
    """The tokens of each statement, without its full stop."""
    document, first = reading.document, reading.headline
    for stop in range(first, tokens + 1):
        if stop == len(document.words) or document.words[stop] in _ENDS:
            if stop - first >= _SHORTEST_SENTENCE and document.words[stop : stop + 1] != ["?"]:
                yield range(first, stop)
            first = stop + 1


def _opened(reading: Reading, first: int, comma: str) -> tuple[Span, list[str]] | None:
    document = reading.document
    (start, end), word, written = (
        document.spans[first],
        document.words[first],
        document.written(first),
    )
    is_apart = not start or document.text[start - 1] in " \n>"
    if word in _ALREADY_LINKED or not (is_apart and document.editable[first] and word.isalpha()):
        return None
    if written.islower():
        return (start, start), [f"{filler.lower()}{comma} " for filler in _OPENING]
    is_plain = word != "i" and (word in FUNCTION_WORDS or look_up(word).is_common)
    if is_plain and written.istitle() and first not in reading.names:
        written = word
    return (start, end), [f"{f[0].upper()}{f[1:]}{comma} {written}" for f in _OPENING]


def _takes_an_adverb(reading: Reading, sentence: range, position: int) -> bool:
    """A form of be between its subject and more words, with no adverb there yet."""
    document, after = reading.document, position + 1
    if document.words[position] not in _FINITE or position == sentence[0] or after not in sentence:
        return False
    is_taken = document.words[after] in NEGATIONS or document.words[after].endswith("ly")
    is_apart = document.text[document.spans[position][1]] == " "
    return is_apart and document.editable[after] and not is_taken and after not in reading.names


class Inserts:
    name = "inserts"

    def tiers(self, document: Document, length: int) -> Iterator[Proposals]:
        reading, found = reading_of(document), dict[Span, list[str]]()
        prose, read = reading.document, document.spans[length - 1][1] if length else 0
        tokens = sum(end <= read for _, end in prose.spans) * reading.is_english
        comma = " ," if _SPACED_SIGN.search(prose.text) else ","
        for sentence in _sentences(reading, tokens - (length < len(document.spans))):
            if opened := _opened(reading, sentence[0], comma):
                found[opened[0]] = opened[1]
            for position in sentence:
                end = prose.spans[position][1]
                if _takes_an_adverb(reading, sentence, position):
                    found[end, end] = [f" {filler}" for filler in _AFTER_A_VERB]
            if prose.editable[sentence[-1]]:
                found[end, end] = [f"{comma} {filler}" for filler in _CLOSING]
        yield Proposals(self.name, list(found), list(found.values()))


def is_filler(old: str, new: str) -> bool:
    """Whether the new text is the old one, in any case, and one of these fillers."""
    added = (
        new.lower().replace(old.lower(), "", 1).strip(" ,") if old.lower() in new.lower() else ""
    )
    return added in map(str.lower, (*_OPENING, *_CLOSING, *_AFTER_A_VERB))
