"""A text as a transformer's tokens, and where each of them stands in it."""

from collections.abc import Sequence
from typing import NamedTuple

from textadv.text.document import Document
from textadv.text.words import Span
from textadv.victims.victim import words_within


class Pieces(tuple[int, ...]):
    """A text's token ids. The segment ids follow from them, and so stay out of comparisons."""

    segments: Sequence[int] | None = None

    @staticmethod
    def of(ids: Sequence[int], segments: Sequence[int] | None) -> "Pieces":
        pieces = Pieces(ids)
        pieces.segments = segments
        return pieces


class Aligned(NamedTuple):
    """Pieces, with each one's span in the text that may be edited (None for any other)."""

    pieces: Pieces
    spans: list[Span | None]
    truncated: bool

    @property
    def end(self) -> int:
        """Of what the model reads of the text."""
        return max((span[1] for span in self.spans if span), default=0)

    def visible_words(self, document: Document) -> int:
        return words_within(document, self.end) if self.truncated else len(document.spans)

    def skips_start(self, document: Document) -> bool:
        start = min((span[0] for span in self.spans if span), default=0)
        return self.truncated and words_within(document, start) > 0

    def covering(self, span: Span) -> range:
        """The pieces of one word."""
        found = [i for i, s in enumerate(self.spans) if s and s[0] < span[1] and span[0] < s[1]]
        return range(found[0], found[-1] + 1) if found else range(0)

    def replaced(self, span: Span, ids: Sequence[int]) -> Pieces:
        old, pieces, segments = self.covering(span), self.pieces, self.pieces.segments
        if not old:
            return pieces
        if segments is not None:
            middle = [segments[old.start]] * len(ids)
            segments = [*segments[: old.start], *middle, *segments[old.stop :]]
        return Pieces.of([*pieces[: old.start], *ids, *pieces[old.stop :]], segments)
