"""A document as the lexicon reads it: which senses apply where, and which synonyms fit there."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from textadv.language import function_words as closed
from textadv.language.document import Document
from textadv.language.lexicon.cues import Context
from textadv.language.lexicon.fitting import Slot
from textadv.language.lexicon.names import headline_length, names
from textadv.language.lexicon.parsing import NEVER, POS_OF_KIND, SAFE
from textadv.language.lexicon.prose import Prose
from textadv.language.lexicon.table import Phrases, Use, look_up, uses_of
from textadv.language.lexicon.tagging import Tagger
from textadv.language.words import match_case

_COMPLEMENTS = closed.PREPOSITIONS | {"that", "enough"}
# These mostly say where, when or how, whatever the verb.
_FREE_PREPOSITIONS = frozenset(["in", "by", "after", "before", "without", "within", "under"])
_GOVERNED = closed.PREPOSITIONS - _FREE_PREPOSITIONS | closed.PARTICLES | {"as", "like"}
_CLAUSE_STARTS = closed.SUBJECTS | {"that", "there", "how", "why", "what", "whether", "if"}


class Offer(NamedTuple):
    grade: str
    use: Use
    is_cued: bool  # An `if` cue chose its sense.

    @property
    def authority(self) -> tuple[bool, bool, bool]:
        """Where lines disagree: a ban stands, then the line with a cue, then the lower grade."""
        return self.grade == NEVER, self.is_cued, self.grade != SAFE


class Reading:
    def __init__(self, document: Document) -> None:
        self.document = document = Prose(document.text)
        self.tagger = Tagger(document.words)
        self._words, self._known, self._tags = (
            self.tagger.words,
            self.tagger.known,
            self.tagger.tags,
        )
        self.headline = headline_length(document)
        self.names = names(document, self.headline)
        traits = [known.traits for known in self._known[:-1]]
        for position in self.names:
            traits[position] |= {"@name"}
        self._context = Context(document.words, traits)
        self._offers: dict[int, dict[int, dict[str, Offer]]] = {}
        self._is_cased = not document.text.islower()

    @cached_property
    def is_english(self) -> bool:
        """Names aside, most words are known, and no other language's commonest prevail."""
        words = [(p, word) for p, word in enumerate(self._words) if word.isalpha()]
        foreign = sum(word in closed.FOREIGN_WORDS for _, word in words)
        if foreign > sum(word in closed.FUNCTION_WORDS for _, word in words):
            return False
        plain = [self._known[p] for p, _ in words if p not in self.names]
        return 2 * sum(known.is_common or bool(known.parts) for known in plain) >= len(plain)

    @cached_property
    def _phrases(self) -> dict[int, list[tuple[range, bool]]]:
        """By position: the set phrases that hold it, and whether each is only a compound."""
        found: dict[int, list[tuple[range, bool]]] = {}
        for first in range(len(self._words) - 2):
            if self._is_compound_without_hyphen(first):
                for position in (first, first + 1):
                    found.setdefault(position, []).append((range(first, first + 2), True))
            for lemma in self._known[first].lemmas:
                entry = self._known[first] if lemma == self._words[first] else look_up(lemma)
                for phrases, is_compound in ((entry.frozen, False), (entry.compounds, True)):
                    for span in self._phrases_at(first, phrases) if phrases else ():
                        for position in span:
                            found.setdefault(position, []).append((span, is_compound))
        return found

    def _is_compound_without_hyphen(self, first: int) -> bool:
        """Gut wrenching, decent looking, well made."""
        after = self._words[first + 1]
        if after in ("looking", "sounding", "minded"):
            return self._tags[first] == "a"
        return after in self._known[first].hyphenated

    def _phrases_at(self, first: int, phrases: Phrases) -> Iterator[range]:
        for second in self._known[first + 1].lemmas:
            for rest in phrases.get(second, ()):
                ahead = self._known[first + 2 : first + 2 + len(rest)]
                pairs = zip(rest, ahead, strict=False)
                if len(ahead) == len(rest) and all(word in known.lemmas for word, known in pairs):
                    yield range(first, first + 2 + len(rest))

    def is_frozen(self, first: int, stop: int, use: Use | None = None) -> bool:
        """Whether these words are only part of a set phrase."""
        for position in {first, stop - 1}:
            for span, is_compound in self._phrases.get(position, ()):
                if span.start < first or stop < span.stop:
                    side = -1 if span.start < first else 0
                    if not (
                        is_compound and use and self._context.names(use.needs, side, first, stop)
                    ):
                        return True
        return False

    def offers(self, first: int) -> dict[int, dict[str, Offer]]:
        """For each head that starts here, by where it stops: its synonyms, as written there."""
        if first in self._offers or not self._known[first].kinds:
            return self._offers.get(first, {})
        found = self._offers[first] = {}
        for use in uses_of(self._words[first]):
            stop = first + 1 + len(use.rest)
            if use.rest and self._words[first + 1 : stop] != use.rest:
                continue
            if self._applies(use, first, stop):
                offers, is_cued = found.setdefault(stop, {}), bool(use.needs)
                for text, grade in Slot(self.tagger, first, stop).fitting(use):
                    text = self._cased(text, use, first, stop)
                    offer = Offer(grade, use, is_cued)
                    if text not in offers or offer.authority > offers[text].authority:
                        offers[text] = offer
        return found

    def _applies(self, use: Use, first: int, stop: int) -> bool:
        context = self._context
        return (
            self._is_of_kind(use, first, stop)
            and (not use.needs or context.matches(use.needs, first, stop))
            and not (use.bars and context.matches(use.bars, first, stop))
            and (not self._is_bound(use, first, stop) or context.names(use.needs, 0, first, stop))
            and (use.kind == "c" or self._is_open(first, stop))
            and not self.is_frozen(first, stop, use)
        )

    def _is_open(self, first: int, stop: int) -> bool:
        document = self.document
        is_plain = all(document.editable[first:stop]) and self.names.isdisjoint(range(first, stop))
        is_hyphenated = "-" in (self._words[first - 1], self._words[stop]) and not self._is_spaced(
            first, stop
        )
        between = document.text[document.spans[first][1] : document.spans[stop - 1][0]]
        return is_plain and not is_hyphenated and "<" not in between and "\n" not in between

    def _is_spaced(self, first: int, stop: int) -> bool:
        text, start, end = (
            self.document.text,
            self.document.spans[first][0],
            self.document.spans[stop - 1][1],
        )
        return "-" not in (text[start - 1 : start], text[end : end + 1])

    def _is_of_kind(self, use: Use, first: int, stop: int) -> bool:
        if use.kind == "c":
            text, start = self.document.text, self.document.spans[first][0]
            return text.startswith(use.form, start) and text[start - 1 : start] in (
                "",
                " ",
                "(",
                "\\",
            )
        if use.kind == "x":
            return True
        wanted, tag = POS_OF_KIND[use.kind], self._tags[first]
        if wanted == "v":  # Its particle tells a phrasal verb from a noun.
            is_inflected = self._words[first].endswith("ed") or self._tags[first - 1] == "n"
            is_verb = tag == "v" or (not tag and bool(use.rest) and is_inflected)
            return is_verb and use.kind in self._verb_kinds(first, stop)
        if use.rest:
            return wanted != "n" or "n" in self._tags[first:stop] or not self._tags[stop - 1]
        return tag == wanted

    def _verb_kinds(self, first: int, stop: int) -> str:
        """Whether an object follows, a clause, or neither."""
        after, known, words = self._words[stop], self._known[stop], self._words
        if words[stop - 1] == "to":
            return "vi"
        if after in _CLAUSE_STARTS:
            return (
                "v" if after == "that" and self._tags[stop + 1] == "n" and stop - first > 1 else "t"
            )
        if Slot(self.tagger, first, stop).is_passive:
            return "v"
        is_object = not known.traits.isdisjoint(["@det", "@pron", "@num", "@ing"])
        if is_object or self._tags[stop] in ("n", "a") or stop in self.names:
            ahead = words[stop + 1 : stop + 4]
            has_own_verb = any(
                w in closed.FORMS_OF_BE or w in ("will", "would", "has", "had") for w in ahead
            )
            return "t" if has_own_verb and "t" in self._known[first].kinds else "v"
        is_clear = (
            "@end" in known.traits or self._tags[stop] == "r" or after in _COMPLEMENTS | {"as"}
        )
        if "@end" in known.traits:  # Who speaks is named after a quotation, or before one.
            is_reporting = after in (":", '"') or not {",", '"', "”"}.isdisjoint(
                words[max(0, first - 5) : first]
            )
            return "it" if is_reporting else "i"
        return "iv" if after == "to" else "i" if is_clear else ""

    def _is_bound(self, use: Use, first: int, stop: int) -> bool:
        """Whether the next word may depend on this very head: good at, give up, plot twist."""
        after = self._words[stop]
        if use.kind == "a":
            is_graded = self._words[first - 1] in ("too", "so")
            # It is interesting to see: the clause is the subject, whatever the adjective.
            is_graded |= self._words[self.tagger.governor(first) - 1] == "it" and after != "for"
            is_free = after in _FREE_PREPOSITIONS or (is_graded and after in ("to", "that", "for"))
            return after in _COMPLEMENTS and not is_free and not use.rest
        if use.kind in "nm":
            may_be_noun = not self._tags[stop] and self._known[stop].usual == "n"
            return (self._tags[stop] == "n" or may_be_noun) and stop not in self.names
        if use.kind in "vi":
            is_separated = not closed.PARTICLES.isdisjoint(self._words[stop + 1 : stop + 2])
            is_separated &= after in closed.OBJECTS
            is_separated |= after in closed.DETERMINERS and self._words[stop + 2 : stop + 3] in (
                ["up"],
                ["out"],
                ["off"],
            )
            return (after in _GOVERNED and not use.rest) or is_separated
        return False

    def _cased(self, text: str, use: Use, first: int, stop: int) -> str:
        if use.kind == "c":
            starts_sentence = not first or self._words[first - 1] in (".", "!", "?")
            return text[0].upper() + text[1:] if starts_sentence and self._is_cased else text
        if not self._is_cased:
            return text
        text = _with_acronyms(text)
        old = self.document.text[self.document.spans[first][0] : self.document.spans[stop - 1][1]]
        if first < self.headline and old[0].isupper():
            words = (
                w if w in closed.FUNCTION_WORDS else w[0].upper() + w[1:] for w in text.split()
            )
            text = " ".join(words)
        return match_case(text, old)


@lru_cache(maxsize=100_000)
def _with_acronyms(text: str) -> str:
    return " ".join(map(_with_acronym, text.split()))


def _with_acronym(word: str) -> str:
    for stem in (word.removesuffix("s"), word):
        if "@acronym" in look_up(stem).traits and word != "is":
            return stem.upper() + word[len(stem) :]
    return word


@lru_cache(maxsize=32)
def reading_of(document: Document) -> Reading:
    """The source of edits and the judge share one reading of each row in flight."""
    return Reading(document)
