"""A document is the user's string plus word spans. An edit replaces a span and nothing else."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from textadv.errors import RowError
from textadv.language.articles import article_for
from textadv.language.words import Span, fold, match_case, tokenise

# Word position to the word that takes its place, in the order made.
Swaps = Mapping[int, str]


class Document:
    def __init__(
        self, text: str, before: str | None = None, after: str | None = None, agrees: bool = False
    ) -> None:
        """`before` or `after` is the fixed half of a pair. `agrees` keeps a/an right in edits."""
        if before is not None and after is not None:
            raise RowError("a pair has two halves; give text_before or text_after, not both")
        self.text, self.before, self.after, self.agrees = text, before, after, agrees

    @classmethod
    def of_row(cls, row: Mapping[str, Any], agrees: bool = False) -> "Document":
        return cls(row["text"], row.get("text_before"), row.get("text_after"), agrees)

    def with_text(self, text: str) -> "Document":
        return Document(text, self.before, self.after, self.agrees)

    @cached_property
    def _tokens(self) -> tuple[list[Span], list[bool]]:
        return tokenise(self.text)

    @property
    def spans(self) -> list[Span]:
        return self._tokens[0]

    @property
    def editable(self) -> list[bool]:
        return self._tokens[1]

    @cached_property
    def words(self) -> list[str]:
        """The folded tokens."""
        if self.text.isascii():  # Folding then moves no character, so it can be done once.
            folded = self.text.lower()
            return [folded[start:end] for start, end in self.spans]
        return [fold(self.text[start:end]) for start, end in self.spans]

    def written(self, position: int) -> str:
        start, end = self.spans[position]
        return self.text[start:end]

    @cached_property
    def after_article(self) -> frozenset[int]:
        """The positions whose swap may change the word before them."""
        if not self.agrees:
            return frozenset()
        words = enumerate(self.words[:-1])
        return frozenset(p + 1 for p, word in words if word in ("a", "an") and self._is_article(p))

    def _is_article(self, position: int) -> bool:
        # Not the A of "vitamin A tablets".
        is_letter = self.written(position) == "A" and position and self.editable[position - 1]
        return self.editable[position] and not (is_letter and self.written(position - 1).islower())

    def new_article(self, position: int, word: str) -> str | None:
        """The a or an that must change for this swap, if any."""
        if position not in self.after_article or word == self.words[position]:
            return None
        article = article_for(word)
        return article if article != self.words[position - 1] else None

    def changes(self, swaps: Swaps) -> dict[int, str]:
        """The swaps, with the articles that they change."""
        articles = {p - 1: a for p, word in swaps.items() if (a := self.new_article(p, word))}
        return {**articles, **swaps}

    def _cased(self, position: int, word: str) -> str:
        model = self.written(position)
        if model == "A" and position + 1 in self.after_article:
            model += self.written(position + 1)[1:]  # A DULL FILM, but A dull film.
        return match_case(word, model)

    def edited(self, swaps: Swaps) -> "Document":
        pieces, cursor = [], 0
        for position, word in sorted(self.changes(swaps).items()):
            start, end = self.spans[position]
            pieces += [self.text[cursor:start], self._cased(position, word)]
            cursor = end
        return self.with_text("".join([*pieces, self.text[cursor:]]))

    def without(self, position: int) -> "Document":
        """With one word deleted, and the space before it."""
        start, end = self.spans[position]
        return self.with_text(self.text[:start].removesuffix(" ") + self.text[end:])

    def edit_record(self, position: int, word: str) -> dict[str, Any]:
        start, end = self.spans[position]
        new = self._cased(position, word)
        return {"start": start, "end": end, "old": self.text[start:end], "new": new}


def all_changes(edits: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """A row's edits and their agreement changes, from left to right."""
    changes = [change for edit in edits for change in (edit, *edit.get("agreement", ()))]
    return sorted(changes, key=lambda change: change["start"])
