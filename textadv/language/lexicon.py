"""The natural lexicon: for each word form, its inflected synonyms by part of speech.

It is derived once from our thesaurus, WordNet's sense counts, a tagger's lexicon and lemminflect.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from textadv.language.function_words import FUNCTION_WORDS
from textadv.language.wordnet import is_plain_lemma, open_wordnet
from textadv.resources.derived import DerivedTable
from textadv.signature import fingerprint

_UNIVERSAL = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
_POS_OF_KIND = {"n": "n", "m": "n", "v": "v", "i": "v", "a": "a", "r": "r"}
_POS_OF_TAG = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}
# The least share of a word's uses that a sense must have: of the word replaced, and of the new one.
_SHARES = {"close": (0.75, 0.6), "likely": (0.3, 0.25), "possible": (0.02, 0.02)}
TIERS = tuple(_SHARES)
_SENSES = 3

Lemmas = dict[tuple[str, str], set[str]]  # (kind, lemma) to its synonyms.


def _thesaurus() -> Lemmas:
    synonyms: Lemmas = defaultdict(set)
    for line in (files(__package__) / "thesaurus.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            kind, *entries = line.split()
            offered = {entry.strip("()") for entry in entries if not entry.startswith("[")}
            for word in (entry.strip("[]") for entry in entries if not entry.startswith("(")):
                synonyms[kind, word] |= offered - {word}
    return synonyms


@functools.cache
def _usual_tags() -> dict[str, str]:
    """Each form's commonest tag in running text. A form that is not here is obscure."""
    from textblob.en import lexicon

    return dict(lexicon.items())


def _sense_counts() -> dict[str, int]:
    lines = open_wordnet().open("cntlist.rev").read().splitlines()
    # The keys of satellite adjectives may carry a marker such as (p).
    return {key.split("(")[0].rstrip(":"): int(n) for key, _, n in map(str.split, lines)}


def _from_wordnet() -> dict[str, Lemmas]:
    """Synonyms by one of the first senses of both words, in tiers by how common that sense is."""
    wordnet, counts, tags = open_wordnet(), _sense_counts(), _usual_tags()

    def uses(synset: Any, word: str) -> int:
        lemma = next(lemma for lemma in synset.lemmas() if lemma.name().lower() == word)
        return counts.get(lemma.key().rstrip(":")) or counts.get(lemma.key().rsplit(":", 1)[0], 0)

    @functools.cache
    def shares(word: str, pos: str) -> dict[Any, float]:
        synsets = list(dict.fromkeys(lemma.synset() for lemma in wordnet.lemmas(word, pos)))
        weights = [uses(synset, word) + 1 / rank for rank, synset in enumerate(synsets, 1)]
        return {s: w / sum(weights) for s, w in zip(synsets[:_SENSES], weights, strict=False)}

    def is_common(word: str) -> bool:
        plain = word.islower() and word.replace("-", "").isalpha() and is_plain_lemma(word)
        return plain and len(word) > 2 and word in tags and word not in FUNCTION_WORDS

    tiers: dict[str, Lemmas] = {tier: defaultdict(set) for tier in TIERS}
    for pos in _UNIVERSAL:
        for word in filter(is_common, wordnet.all_lemma_names(pos)):
            senses = shares(word, pos)
            opposites = {a.name() for s in senses for m in s.lemmas() for a in m.antonyms()}
            for synset, share in senses.items():
                # Slang, slurs, trade names, names and numbers.
                is_marked = synset.usage_domains() or word not in synset.lemma_names()
                if is_marked or synset.lexname() == "noun.quantity":
                    continue
                for other in set(filter(is_common, synset.lemma_names())) - {word} - opposites:
                    other_share = shares(other, pos).get(synset, 0)
                    is_usual = _POS_OF_TAG.get(tags[other][:2]) == pos and uses(synset, other) > 0
                    for tier, (least, other_least) in _SHARES.items():
                        is_likely = share >= least and other_share >= other_least
                        if is_likely and (is_usual or tier != "close"):
                            tiers[tier][pos, word].add(other)
    return tiers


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

    thesaurus, tiers = _thesaurus(), _from_wordnet()
    covered = {(_POS_OF_KIND[kind], word) for kind, word in thesaurus}
    tiers["close"] = {k: v for k, v in tiers["close"].items() if k not in covered} | thesaurus
    entries: dict[str, dict[str, Any]] = defaultdict(lambda: {tier: {} for tier in TIERS})
    for tier, lemmas in tiers.items():
        for (kind, lemma), synonyms in lemmas.items():
            for form, words in _inflected(lemma, kind, synonyms):
                if words and form not in FUNCTION_WORDS:
                    readings = entries[form][tier]
                    readings[kind] = sorted({*readings.get(kind, ()), *words})
    tags = _usual_tags()
    for form in entries.keys() | {form for form in tags if form.islower()}:
        entry = entries[form]
        kinds = {_POS_OF_KIND[kind] for tier in tiers for kind in entry[tier]}
        known = getAllLemmas(form)
        kinds |= {pos for pos, universal in _UNIVERSAL.items() if universal in known}
        usual = _POS_OF_TAG.get(tags.get(form, "")[:2], "")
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
    sources = ("lexicon.py", "function_words.py", "thesaurus.txt")
    version = fingerprint(*((files(__package__) / name).read_bytes() for name in sources))
    return DerivedTable(f"natural-{version}", _derive)
