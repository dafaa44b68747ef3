"""WordNet's synonyms, in tiers by how likely both words are to be meant in the shared sense."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from textadv.language.function_words import FUNCTION_WORDS
from textadv.language.wordnet import PARTS_OF_SPEECH, is_plain_lemma, open_wordnet

POS_OF_TAG = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}
# The least share of a word's uses that the sense must have: of the old word, and of the new one.
_SHARES = {"near": (0.5, 0.25), "likely": (0.25, 0.15), "possible": (0.04, 0.02)}
TIERS = ("close", *_SHARES)  # The closest come from the thesaurus alone.
_SENSES = 3
_SHARE_FOR_NEIGHBOURS = 0.15

Lemmas = dict[tuple[str, str], set[str]]  # (kind, lemma) to its synonyms.


@functools.cache
def usual_tags() -> dict[str, str]:
    """Each form's commonest tag in running text. A form that is not here is obscure."""
    from textblob.en import lexicon

    return dict(lexicon.items())


@functools.cache
def _sense_counts() -> dict[str, int]:
    lines = open_wordnet().open("cntlist.rev").read().splitlines()
    return {_bare_key(key): int(count) for key, _, count in map(str.split, lines)}


def _bare_key(key: str) -> str:
    """The counts mark some head words, as in `ready(p)`, where the database does not."""
    return key.replace("(a)", "").replace("(p)", "")


def _uses(synset: Any, word: str) -> int:
    lemma = next(lemma for lemma in synset.lemmas() if lemma.name().lower() == word)
    return _sense_counts().get(_bare_key(lemma.key()), 0)


@functools.cache
def _shares(word: str, pos: str) -> dict[Any, float]:
    """Of the word's first senses, by their counts in tagged text, smoothed by their rank."""
    synsets = list(dict.fromkeys(lemma.synset() for lemma in open_wordnet().lemmas(word, pos)))
    weights = [_uses(synset, word) + 1 / rank for rank, synset in enumerate(synsets, 1)]
    return {s: w / sum(weights) for s, w in zip(synsets[:_SENSES], weights, strict=False)}


@functools.cache
def _is_common(word: str) -> bool:
    plain = word.islower() and word.replace("-", "").isalpha() and is_plain_lemma(word)
    is_open_class = usual_tags().get(word, "")[:2] in POS_OF_TAG
    return plain and len(word) > 2 and is_open_class and word not in FUNCTION_WORDS


def _is_marked(synset: Any) -> bool:
    """Slang, slurs, trade names and quantities."""
    return bool(synset.usage_domains()) or synset.lexname() == "noun.quantity"


def _pairs(word: str, pos: str) -> Iterator[tuple[str, str]]:
    """A tier and a synonym."""
    senses = _shares(word, pos)
    is_name = any(synset.instance_hypernyms() for synset in open_wordnet().synsets(word, pos))
    if is_name and not any(_uses(s, word) > 2 for s in senses if word in s.lemma_names()):
        return  # In lower-cased text, john is still a name.
    for synset, share in senses.items():
        if _is_marked(synset) or word not in synset.lemma_names():
            continue
        for other in filter(_is_common, synset.lemma_names()):
            other_share = _shares(other, pos).get(synset, 0)
            is_usual = POS_OF_TAG[usual_tags()[other][:2]] == pos and _uses(synset, other) > 0
            for tier, (least, other_least) in _SHARES.items():
                if share >= least and other_share >= other_least and (is_usual or tier != "near"):
                    yield tier, other
        # WordNet files most near-synonyms of an adjective under neighbouring synsets.
        if pos == "a" and share >= _SHARE_FOR_NEIGHBOURS:
            for near in (near for near in synset.similar_tos() if not _is_marked(near)):
                for other in filter(_is_common, near.lemma_names()):
                    if _shares(other, pos).get(near, 0) >= _SHARE_FOR_NEIGHBOURS:
                        yield TIERS[-1], other


def wordnet_tiers() -> dict[str, Lemmas]:
    tiers: dict[str, Lemmas] = {tier: defaultdict(set) for tier in TIERS}
    for pos in PARTS_OF_SPEECH:
        for word in filter(_is_common, open_wordnet().all_lemma_names(pos)):
            lemmas = (lemma for synset in _shares(word, pos) for lemma in synset.lemmas())
            barred = {word, *(a.name() for lemma in lemmas for a in lemma.antonyms())}
            for tier, other in _pairs(word, pos):
                if other not in barred:
                    tiers[tier][pos, word].add(other)
    return tiers
