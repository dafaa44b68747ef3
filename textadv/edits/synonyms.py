"""Where candidate words come from: WordNet, the natural lexicon, or the user's own lists."""

import functools
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from textadv.errors import RowError, UsageError
from textadv.language.document import Document
from textadv.language.wordnet import wordnet_synonyms
from textadv.language.words import fold, is_one_word
from textadv.notes import note
from textadv.signature import fingerprint
from textadv.streams.formats import read_jsonl
from textadv.streams.records import to_json

Words = tuple[str, ...]


class Synonyms(Protocol):
    name: str
    agrees: bool  # Whether a swap also puts the a or an before it right.

    def tiers(self, document: Document, positions: Sequence[int]) -> Iterator[list[Words]]:
        """Each position's synonyms, sorted. A later tier is wider, for when the last fails."""


class ListedSynonyms:
    """Synonyms that depend on the word alone."""

    agrees = False

    def __init__(
        self, name: str, lookup: Callable[[str], Iterable[str]], vocabulary: Container[str] | None
    ) -> None:
        self.name = name
        is_folded = lookup is wordnet_synonyms

        @functools.lru_cache(maxsize=200_000)
        def known(word: str) -> Words:
            words = lookup(word)
            if vocabulary is None:
                return tuple(words)
            return tuple([s for s in words if (s if is_folded else fold(s)) in vocabulary])

        self.of = known

    def tiers(self, document: Document, positions: Sequence[int]) -> Iterator[list[Words]]:
        yield list(map(self.of, map(document.words.__getitem__, positions)))


def _read_lists(path: str) -> dict[str, list[str]]:
    if not Path(path).exists():
        raise UsageError(f"--synonyms {path} is no file; give natural, wordnet or a JSONL file")
    lists: dict[str, set[str]] = {}
    phrases = 0
    for line, row, _ in read_jsonl(path):
        word, synonyms = (row.get("word"), row.get("synonyms")) if isinstance(row, dict) else (0, 0)
        if not isinstance(synonyms, list) or not all(isinstance(w, str) for w in [word, *synonyms]):
            cause = str(row).partition(";")[0] if isinstance(row, RowError) else "not a word list"
            raise UsageError(
                f'{path}, line {line}: {cause}; write {{"word": "good", "synonyms": ["fine"]}}'
            )
        key = fold(str(word).strip())
        usable = [synonym.strip() for synonym in synonyms if is_one_word(synonym.strip())]
        phrases += len(synonyms) - len(usable)
        lists.setdefault(key, set()).update(s for s in usable if fold(s) != key)
    if not any(lists.values()):
        raise UsageError(f"{path} lists no one-word synonyms; fill it, or use --synonyms natural")
    if phrases:
        note(f"{path}: {phrases} synonyms are not one word, and are left out")
    return {word: sorted(lists[word]) for word in sorted(lists)}


def load_synonyms(source: str, vocabulary: Container[str] | None) -> Synonyms:
    """Only words in the victim's vocabulary are offered, where it has one."""
    if source == "natural":
        from textadv.edits.natural import NaturalSynonyms

        return NaturalSynonyms(vocabulary)
    if source == "wordnet":
        wordnet_synonyms("")  # Fetch it now, and fail now.
        return ListedSynonyms("wordnet", wordnet_synonyms, vocabulary)
    lists = _read_lists(source)
    name = f"file@{fingerprint(to_json(lists))}"
    return ListedSynonyms(name, lambda word: lists.get(word, ()), vocabulary)
