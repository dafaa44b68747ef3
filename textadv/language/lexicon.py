"""The natural lexicon: for each word form, its inflected synonyms by part of speech.

It is derived once from our thesaurus, WordNet's sense counts, a tagger's lexicon and lemminflect.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from textadv.language.function_words import FUNCTION_WORDS
from textadv.language.senses import POS_OF_TAG, TIERS, Lemmas, usual_tags, wordnet_tiers
from textadv.language.wordnet import is_plain_lemma, open_wordnet
from textadv.resources.derived import DerivedTable
from textadv.signature import fingerprint

_UNIVERSAL = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
_POS_OF_KIND = {"n": "n", "m": "n", "v": "v", "i": "v", "a": "a", "r": "r"}


def _thesaurus() -> tuple[Lemmas, set[str]]:
    """The synonyms, and the words that are offered second."""
    second: set[str] = set()
    synonyms: Lemmas = defaultdict(set)
    for line in (files(__package__) / "thesaurus.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("~"):
            second.update(line.split()[1:])
        elif line and not line.startswith("#"):
            kind, *entries = line.split()
            offered = {entry.strip("()") for entry in entries if not entry.startswith("[")}
            for word in (entry.strip("[]") for entry in entries if not entry.startswith("(")):
                synonyms[kind, word] |= offered - {word}
    return synonyms, second


def _two_steps(thesaurus: Lemmas) -> Lemmas:
    """Synonyms of synonyms, and the adverbs of synonymous adjectives."""
    wider: Lemmas = defaultdict(set)
    for (kind, word), synonyms in thesaurus.items():
        # Only by way of a word that leads back, or its other senses would leak in.
        further = (thesaurus.get((kind, synonym), set()) for synonym in synonyms)
        near = (words for words in further if word in words or words & synonyms)
        wider[kind, word] = synonyms.union(*near)
        wider[kind, word].discard(word)
    for (kind, word), synonyms in list(wider.items()):
        if kind == "a" and (adverb := _adverb(word)):
            wider["r", adverb] |= set(filter(None, map(_adverb, synonyms)))
    return wider


def _adverb(adjective: str) -> str | None:
    spellings = (f"{adjective}{end}" for end in ("ly", "ally"))
    changed = {"y": f"{adjective[:-1]}ily", "e": f"{adjective[:-1]}y"}.get(adjective[-1], "")
    return next((w for w in (*spellings, changed) if usual_tags().get(w) == "RB"), None)


@functools.cache
def _forms(lemma: str, kind: str) -> dict[str, str]:
    """Tag to form. Nothing is guessed: a form that the dictionary lacks is left out."""
    from lemminflect import getAllInflections

    forms = {"base": lemma}
    if kind != "m":
        known = getAllInflections(lemma, _UNIVERSAL[_POS_OF_KIND[kind]])
        for tag in ("NNS", "VBZ", "VBG", "VBD", "VBN", "JJR", "JJS"):
            if spellings := known.get(tag) or (tag == "VBN" and known.get("VBD")):
                forms[tag] = spellings[0]
        if forms.get("NNS") == lemma:
            del forms["NNS"]
    return forms


def _inflected(lemma: str, kind: str, synonyms: set[str]) -> Iterator[tuple[str, set[str]]]:
    """A form that stands for two tags (loved, put) needs a synonym whose one form does too."""
    own = _forms(lemma, kind)
    for form in set(own.values()):
        tags = [tag for tag in own if own[tag] == form]
        spelt = ({_forms(synonym, kind).get(tag) for tag in tags} for synonym in synonyms)
        words = {word for spellings in spelt if len(spellings) == 1 for word in spellings if word}
        yield form, {word for word in words - {form} - FUNCTION_WORDS if is_plain_lemma(word)}


def _derive() -> Iterator[tuple[str, Any]]:
    from lemminflect import getAllLemmas

    (thesaurus, offered_second), tiers = _thesaurus(), wordnet_tiers()
    tiers["close"] = {key: synonyms - offered_second for key, synonyms in thesaurus.items()}
    for key, synonyms in thesaurus.items():
        tiers["near"][key] |= synonyms
    for key, synonyms in _two_steps(thesaurus).items():
        tiers["likely"][key] |= synonyms
    entries: dict[str, dict[str, Any]] = defaultdict(lambda: {tier: {} for tier in TIERS})
    for tier, lemmas in tiers.items():
        for (kind, lemma), synonyms in lemmas.items():
            for form, words in _inflected(lemma, kind, synonyms):
                if words and form not in FUNCTION_WORDS:
                    readings = entries[form][tier]
                    readings[kind] = sorted({*readings.get(kind, ()), *words})
    tags = usual_tags()
    for form in entries.keys() | {form for form in tags if form.islower()}:
        entry = entries[form]
        kinds = {_POS_OF_KIND[kind] for tier in tiers for kind in entry[tier]}
        known = getAllLemmas(form)
        kinds |= {pos for pos, universal in _UNIVERSAL.items() if universal in known}
        usual = POS_OF_TAG.get(tags.get(form, "")[:2], "")
        yield form, {**entry, "usual": usual, "parts": "".join(sorted(kinds | {usual}))}
    names = (name.lower().split("_") for name in open_wordnet().all_lemma_names())
    phrases = {" ".join(parts) for parts in names if len(parts) == 2}
    for first, second in map(str.split, sorted(phrases)):
        firsts = _forms(first, "v").values() if second in FUNCTION_WORDS else [first]
        phrases |= {f"{form} {second}" for form in firsts}
        phrases |= {f"{first} {form}" for form in _forms(second, "n").values()}
    for phrase in phrases:
        if any(entries.get(word, {}).get(tier) for word in phrase.split() for tier in tiers):
            yield phrase, True


@functools.cache
def open_lexicon() -> DerivedTable:
    sources = ("lexicon.py", "senses.py", "function_words.py", "thesaurus.txt")
    version = fingerprint(*((files(__package__) / name).read_bytes() for name in sources))
    return DerivedTable(f"natural-{version}", _derive)
