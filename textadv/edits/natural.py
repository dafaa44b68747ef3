"""`--synonyms natural`: swaps that keep the part of speech, the inflection and the sense."""

import functools
import itertools
import math
from collections.abc import Container, Iterator
from typing import Any

from textadv.edits.synonyms import KIND, Words
from textadv.language import function_words as closed
from textadv.language.document import Document
from textadv.language.lexicon import open_lexicon
from textadv.language.pool import Proposals
from textadv.language.senses import TIERS

# The longest text that each tier serves: a longer one has synonyms enough without it.
_LONGEST = dict(zip(TIERS, (math.inf, math.inf, 160, 60), strict=True))
_SENTENCE_ENDS = frozenset(["", ".", "!", "?", "...", ":"])
_QUOTES = frozenset("\"'“‘([*")
_NO_ENTRY: dict[str, Any] = {**{tier: {} for tier in TIERS}, "usual": "", "parts": ""}
_COMPLEMENTS = (closed.PREPOSITIONS - {"in"}) | {"that"}


class NaturalSynonyms:
    name = "natural"

    def __init__(self, vocabulary: Container[str] | None) -> None:
        self._vocabulary = vocabulary
        self._look_up = functools.lru_cache(maxsize=200_000)(open_lexicon().get)
        self._offered = functools.lru_cache(maxsize=200_000)(self._find_offered)

    def _entry(self, word: str) -> dict[str, Any]:
        return self._look_up(word) or _NO_ENTRY

    def tiers(self, document: Document, length: int) -> Iterator[Proposals]:
        positions = [position for position in range(length) if document.editable[position]]
        kinds = [self._kinds(document, position) for position in positions]
        words = [document.words[position] for position in positions]
        spans = [document.spans[position] for position in positions]
        for reach, tier in enumerate(TIERS, 1):
            if len(document.words) <= _LONGEST[tier]:
                new = list(map(self._offered, words, kinds, itertools.repeat(reach)))
                yield Proposals(KIND, spans, new, takes_case=True, agrees=True, are_swaps=True)

    def _find_offered(self, word: str, kinds: str, reach: int) -> Words:
        entry, known = self._entry(word), self._vocabulary
        tiers = [{w for kind in kinds for w in entry[tier].get(kind, ())} for tier in TIERS[:reach]]
        words = tiers[-1].difference(*tiers[:-1])
        return tuple(sorted(word for word in words if known is None or word in known))

    def _kinds(self, document: Document, position: int) -> str:
        """The thesaurus's kinds of word that fit here; none if the word must be left alone."""
        words = document.words
        word = words[position]
        if not any(map(self._entry(word).get, TIERS)):
            return ""
        before = words[position - 1] if position else ""
        after = words[position + 1] if position + 1 < len(words) else ""
        phrases = f"{before} {word}", f"{word} {after}"
        if any(p in closed.SET_PHRASES or self._look_up(p) for p in phrases):
            return ""
        # In quotes a word is mentioned or is a title, and its a or an is out of reach.
        if before in _QUOTES or "-" in (before, after) or _is_name(document, position):
            return ""
        pos = self._part_of_speech(word, before, after)
        if pos == "v":
            return self._verb_kinds(word, before, after)
        if pos == "a" and after in _COMPLEMENTS:  # Good at, but not decent at.
            return ""
        return "nm" if pos == "n" else pos

    def _verb_kinds(self, word: str, before: str, after: str) -> str:
        if after == "that":
            return ""
        if after in closed.DETERMINERS or after in closed.OBJECTS:
            return "v"
        is_noun_next = after not in closed.FUNCTION_WORDS and self._entry(after)["usual"] == "n"
        follows_be = before in closed.FORMS_OF_BE or self._entry(before)["usual"] == "r"
        is_passive = follows_be and word.endswith("ed") and after not in _COMPLEMENTS - {"by"}
        return "v" if is_noun_next or is_passive else "i"

    def _part_of_speech(self, word: str, before: str, after: str) -> str:
        """A word's usual part of speech, unless its neighbours say otherwise; none if in doubt."""
        entry, previous, following = self._entry(word), self._entry(before), self._entry(after)
        usual, possible = entry["usual"], entry["parts"]
        if len(possible) == 1:
            return str(possible)
        has_object = after in closed.DETERMINERS or after in closed.OBJECTS
        modifies = after not in closed.FUNCTION_WORDS and following["usual"] in ("n", "a")
        if usual == "r" and modifies and following["usual"] == "a":
            return "r"
        expects_verb = before in closed.SUBJECTS or before in closed.MODALS
        if "v" in possible and expects_verb and not word.endswith("ing"):
            return "v" if usual == "v" or has_object or before in closed.SUBJECTS else ""
        if "a" in possible and not has_object:
            is_listed = before in closed.ARTICLES and after in (",", "and", "but", "yet")
            if before in closed.DEGREES or (usual == "a" and (modifies or is_listed)):
                return "a"
            # A participle that the thesaurus knows as an adjective: boring, moving, bored.
            is_participle = usual == "v" and word.endswith(("ing", "ed"))
            is_adjectival = word.endswith("ing") or before in closed.LINKING_VERBS
            if is_participle and is_adjectival and entry["close"].get("a"):
                return "a"
            if before in closed.ARTICLES and modifies and usual == "v":
                return "a"
        if before in closed.ARTICLES or (previous["usual"] == "a" and usual != "a"):
            return "n" if "n" in possible and not modifies else ""
        if usual == "a" and (before in closed.PREPOSITIONS or ("v" in possible and has_object)):
            return ""
        if usual == "n" and "v" in possible and has_object and previous["usual"] == "r":
            return "v"
        return str(usual)


def _is_name(document: Document, position: int) -> bool:
    """A capital in mid-sentence, or at its start when the next word has one too."""
    if not document.written(position).istitle():
        return False
    if position and document.words[position - 1] not in _SENTENCE_ENDS:
        return True
    is_last = position + 1 == len(document.words)
    return (
        not is_last
        and document.written(position + 1).istitle()
        and document.words[position + 1] != "i"
    )
