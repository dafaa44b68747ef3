"""All the rewrites of a text, written in its own style, and how well several go together."""

import bisect
import functools
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from textadv.edits.rewrites.patterns import pattern_rewrites
from textadv.edits.rewrites.placing import quality_rewrites
from textadv.edits.rewrites.rules import Rewrite
from textadv.edits.rewrites.sentences import Sentence, sentence_bounds
from textadv.text.edit import Edit
from textadv.text.function_words import FUNCTION_WORDS
from textadv.text.lexicon.reading import Reading
from textadv.text.words import Span, words_of

_SPACED_SIGN, _CLOSE_SIGN = re.compile(r" [,.!?]+(?: |$)"), re.compile(r"\w[,.!?](?: |$)")
_SPLIT_OFF = re.compile(r"(?<=\w)(n't\b|'(?:s|d|ll|re|m|ve)\b|[,:;?](?= |$)|\.$)")
_FEW_SENTENCES = 2
_LONGEST_SENTENCE = 120  # Tokens. Beyond that it is no prose, and matching would be slow.
# What is left of an example's chance when two of its edits clash.
_REPEATED, _PILED_UP, _ADJACENT = 0.6, 0.96, 0.85


class Offer(NamedTuple):
    rule: str
    chance: float
    sentence: int
    is_comment: bool


Offers = dict[Span, dict[str, Offer]]  # By span and new text.


def _written(text: str, sentence: Sentence, rewrite: Rewrite, is_split: bool) -> tuple[Span, str]:
    start, end = sentence.spans[rewrite.first][0], sentence.spans[rewrite.stop - 1][1]
    new = _SPLIT_OFF.sub(r" \1", rewrite.new) if is_split else rewrite.new
    if text[start].isupper() and not rewrite.first:
        new = new[0].upper() + new[1:]
    is_attached = start > 0 and not text[start - 1].isspace() and text[start] in "'’,.!"
    if new[0].isalnum() and is_attached:
        new = f" {new}"
    return (start, end), new


def _echoes(sentence: Sentence, rewrite: Rewrite) -> bool:
    """Whether it brings in a word that the rest of its sentence has."""
    added = set(words_of(rewrite.new)) - FUNCTION_WORDS
    added -= {sentence[position].word for position in range(rewrite.first, rewrite.stop)}
    return any(word in sentence.traits for word in added if word.isalpha())


class _Offers:
    """By sentence, and only when asked: most sentences of a long text are never edited."""

    def __init__(self, reading: Reading) -> None:
        self._reading, text = reading, reading.document.text
        self._is_split = len(_SPACED_SIGN.findall(text)) > len(_CLOSE_SIGN.findall(text))
        self._is_lower = text.islower()
        self._bounds = list(sentence_bounds(reading)) if reading.is_english else []
        self.starts = [reading.document.spans[first][0] for first, _ in self._bounds]
        self._found: dict[int, Offers] = {}

    def in_sentence(self, number: int) -> Offers:
        if number not in self._found:
            self._found[number] = self._find(number)
        return self._found[number]

    def _find(self, number: int) -> Offers:
        text, found = self._reading.document.text, Offers()
        sentence = Sentence(self._reading, *self._bounds[number])
        if len(sentence) > _LONGEST_SENTENCE or "?" in sentence.traits:
            return found
        judgements = list(quality_rewrites(sentence))
        for rewrite in itertools.chain(judgements, pattern_rewrites(sentence)):
            span, new = _written(text, sentence, rewrite, self._is_split)
            new = new.lower() if self._is_lower else new
            if rewrite.is_comment and len(self._bounds) > _FEW_SENTENCES and not judgements:
                continue  # Nobody vouches for a line of a plot's summary.
            if new != text[slice(*span)] and not _echoes(sentence, rewrite):
                offer = Offer(rewrite.rule, rewrite.chance, number, rewrite.is_comment)
                found.setdefault(span, {}).setdefault(new, offer)
        return found


_offers = functools.lru_cache(maxsize=32)(_Offers)  # The source and the judge both read them.


def offers_of(reading: Reading) -> Offers:
    offers = _offers(reading)
    by_sentence = map(offers.in_sentence, range(len(offers.starts)))
    return dict(sorted(item for found in by_sentence for item in found.items()))


def offer_of(reading: Reading, edit: Edit) -> Offer | None:
    offers = _offers(reading)
    if (number := bisect.bisect_right(offers.starts, edit.start) - 1) < 0:
        return None
    return offers.in_sentence(number).get((edit.start, edit.end), {}).get(edit.new)


def _added_pairs(edit: Edit) -> set[tuple[str, str]]:
    old, new = (words_of(text.replace("-", " ")) for text in (edit.old, edit.new))
    return set(itertools.pairwise(new)) - set(itertools.pairwise(old))


def harmony(reading: Reading, edits: Sequence[Edit]) -> float:
    """What is left of an example's chance, since rewrites that are sound alone may clash."""
    if len(edits) < 2 or all(" " not in edit.new and "-" not in edit.new for edit in edits):
        return 1.0
    left, offers = 1.0, [(edit, offer_of(reading, edit)) for edit in sorted(edits)]
    for (one, its), (other, theirs) in itertools.combinations(offers, 2):
        if its and theirs:
            is_alike = bool(_added_pairs(one) & _added_pairs(other))
            is_noticed = theirs.sentence - its.sentence <= 1 or one.new == other.new
            if (its.is_comment and theirs.is_comment) or (is_alike and is_noticed):
                left *= _REPEATED
            elif is_alike or its.sentence == theirs.sentence:
                left *= _PILED_UP
        if (its or theirs) and other.start - one.end <= 1 and not (its and its.is_comment):
            left *= 1.0 if theirs and theirs.is_comment else _ADJACENT
    return left
