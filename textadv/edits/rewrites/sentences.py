"""A text's sentences, as tokens with the traits that rules test."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from textadv.edits.rewrites.rules import Rule, rules
from textadv.text import function_words as closed
from textadv.text.lexicon.reading import Reading
from textadv.text.lexicon.table import Word, look_up

_ENDS = (".", "!", "?")
_FULL_FORMS = {"'s": "is", "'re": "are", "'m": "am", "n't": "not"}
_BEFORE_IS = frozenset(["it", "that", "he", "she", "there", "this", "what", "who", "here"])
_REACH = 9  # Tokens over which a negation is taken to hold.
_NEAR = 3


class Token(NamedTuple):
    word: str  # Folded, and with a contraction spelt out.
    tag: str
    known: Word
    traits: frozenset[str]
    is_fixed: bool  # Part of a name, a title, a shout or an address.


@functools.cache
def _edge() -> Token:
    return Token("", "", look_up(""), frozenset(["@start", "@end", "@stop", "@edge"]), False)


def _token(reading: Reading, position: int) -> Token:
    document, tagger = reading.document, reading.tagger
    word, tag, known = tagger.words[position], tagger.tags[position], tagger.known[position]
    is_possessive = word == "'s" and tagger.words[position - 1] not in _BEFORE_IS
    is_has = word == "'s" and tagger.words[position + 1] in ("got", "been")
    word = "has" if is_has else word if is_possessive else _FULL_FORMS.get(word, word)
    written = document.written(position)
    is_name = position in reading.names and word != "i"
    is_unlisted = word[:1].isalpha() and not known.parts and word not in closed.FUNCTION_WORDS
    if is_name or (is_unlisted and "-" not in word and not word.endswith("ly")):
        tag = "n"
    elif is_unlisted and "-" in word:
        tag = "a"
    traits = {word, f"#{tag}", *rules().classes.get(word, ())}
    traits |= {trait for trait in known.traits if trait[0] in "@*"}
    traits -= {"@be"} if is_possessive else set()
    traits |= {"@name"} if is_name else set()
    is_plural = known.is_plural or (is_unlisted and not is_name and word.endswith("s"))
    traits |= {"@plural"} if tag == "n" and is_plural else set()
    is_shouted = len(written) > 1 and written.isupper()

    is_fixed = is_name or is_shouted or position < reading.headline
    return Token(word, tag, known, frozenset(traits), is_fixed)


class Sentence:
    """Positions count from its first token. Any position outside it holds an empty token."""

    def __init__(self, reading: Reading, first: int, stop: int) -> None:
        self._reading, self._first = reading, first
        self._tokens = [_token(reading, position) for position in range(first, stop)]
        self.traits = frozenset[str]().union(*(token.traits for token in self._tokens))
        self.spans = reading.document.spans[first:stop]

    def __len__(self) -> int:
        return len(self._tokens)

    def __getitem__(self, position: int) -> Token:
        return self._tokens[position] if 0 <= position < len(self._tokens) else _edge()

    def has(self, position: int, *traits: str) -> bool:
        """Whether the token there has any of these."""
        return not self[position].traits.isdisjoint(traits)

    def text(self, first: int, stop: int) -> str:
        if first >= stop:
            return ""
        return self._reading.document.text[self.spans[first][0] : self.spans[stop - 1][1]]

    def movable(self, first: int, stop: int) -> str | None:
        """The text as it is written inside a sentence, unless its first word may be a name."""
        text, token = self.text(first, stop), self[first]
        if stop - first == 1 and token.word in _FULL_FORMS.values():
            return token.word
        if first or not text[:1].isupper() or token.word == "i":
            return text
        if token.is_fixed and not (token.word in closed.FUNCTION_WORDS and text[:2].istitle()):
            return text
        if token.tag != "n" or self.has(first, "@plural", "@aspect", "@det"):
            return text[0].lower() + text[1:]
        return None if token.known.is_common else text

    def skip_back(self, position: int, *traits: str) -> int:
        """The start of the run of such tokens that ends before this position."""
        while position > 0 and self.has(position - 1, *traits):
            position -= 1
        return position

    def skip(self, position: int, *traits: str) -> int:
        while position < len(self) and self.has(position, *traits):
            position += 1
        return position

    def is_under(self, position: int, *traits: str) -> bool:
        """Whether such a word, as a rule a negation, stands earlier in the clause."""
        for before in range(position - 1, max(-1, position - 1 - _REACH), -1):
            if self.has(before, *traits):
                return True
            is_new_clause = self.has(before, ",", "and") and self.has(before + 1, "@subject")
            if is_new_clause or self.has(before, "but", "yet", "@stop"):
                break
        return False

    def is_set_phrase(self, first: int, stop: int) -> bool:
        return self._reading.is_frozen(self._first + first, self._first + stop)

    def meets(self, rule: Rule, first: int, stop: int) -> bool:
        """Whether the rule's conditions hold for these tokens."""
        near = range(first - _NEAR, stop + _NEAR)
        if rule.bars and any(self.has(position, *rule.bars) for position in near):
            return False
        return not rule.needs or not self.traits.isdisjoint(rule.needs)


def _ends_after(reading: Reading, position: int) -> bool:
    document, after = reading.document, position + 1
    if after in (len(document.spans), reading.headline):
        return True
    gap = document.text[document.spans[position][1] : document.spans[after][0]]
    if "<" in gap or "\n" in gap or "\\" in gap:
        return True
    if document.words[position] not in _ENDS or document.words[after] in _ENDS:
        return False
    is_abbreviation = document.words[position] == "." and len(document.words[position - 1]) == 1
    return not (is_abbreviation or document.words[after][0].isdigit())


def sentence_bounds(reading: Reading) -> Iterator[tuple[int, int]]:
    """In tokens. None holds markup or a line break, so a rewrite can lose neither."""
    first = 0
    for position in range(len(reading.document.spans)):
        if _ends_after(reading, position):
            yield first, position + 1
            first = position + 1
