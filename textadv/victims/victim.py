"""The two things that attacks and detectors see: a victim, and its probe on one document."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

from textadv.language.document import Document, Swaps
from textadv.victims.batching import Batcher
from textadv.victims.classes import ClassNames
from textadv.victims.scores import Floats, LinearHead, Positions, Scores

_SPARE_WORDS = 200


class Probe(ABC):
    """Scores candidate edits of one document, on top of the swaps committed so far."""

    # Whether scoring every swap of a text costs about as little as scoring the text.
    swaps_are_cheap = False
    has_gradient = False

    def __init__(self, document: Document, length: int, current: Scores) -> None:
        self.document = document
        self.length = length  # The words within the model's limit.
        self.current = current
        self.committed: dict[int, str] = {}
        self.queries = 1

    @property
    def shortlist_widths(self) -> tuple[int, int]:
        """Where swaps are dear: how many to score at first, and how many in the hope of better."""
        return 16, 64

    @abstractmethod
    def swaps(self, positions: Positions, words: Sequence[str]) -> Scores:
        """Each word in its position, one at a time. The original word undoes a swap."""

    @abstractmethod
    def blanks(self, positions: Positions) -> Scores:
        """Each position made unknown, one at a time."""

    @abstractmethod
    def edit_sets(self, sets: Sequence[Swaps]) -> Scores:
        """The original document under each set of swaps."""

    @abstractmethod
    def move_to(self, swaps: Swaps) -> None:
        """Make these the committed swaps. It costs at most one query."""

    def rough_logits(self, positions: Positions, words: Sequence[str]) -> Floats:
        """Those of `swaps`, but good enough only to rank them, if that is much faster."""
        return self.swaps(positions, words).logits

    def guesses(
        self, positions: Positions, words: Sequence[str], weights: Floats, spare_queries: float
    ) -> Floats:
        """Higher for a swap that should raise `weights @ logits` more.

        Its gradient counts as two queries, and it may use spare ones besides.
        """
        raise NotImplementedError

    def with_swap(self, position: int, word: str) -> dict[int, str]:
        swaps = {**self.committed, position: word}
        if word == self.document.words[position]:
            del swaps[position]
        return swaps


class Victim(ABC):
    name: str  # Identifies the weights, as in `cnn@3f2a91c0`.
    head: LinearHead
    vocabulary: Container[str] | None = None
    device_name = "auto"  # Where it runs; a function does not say.
    on_gpu = False

    def __init__(self, classes: ClassNames, batch_size: int) -> None:
        self.classes = classes
        self.settings: dict[str, object] = {}  # What else a signature must say.
        self.score_encoded: Batcher[Any] = Batcher(self.run, batch_size)

    @abstractmethod
    def encode(self, documents: Sequence[Document]) -> list[Any]:
        """Each document as the model takes it: sized, and hashable."""

    @abstractmethod
    def encode_blanked(self, document: Document, positions: Positions) -> list[Any]:
        """The document with each of these words unknown, or deleted if the model has no such."""

    @abstractmethod
    def run(self, batch: Sequence[Any]) -> Scores:
        """One plain model call."""

    def set_batch_size(self, size: int) -> None:
        self.score_encoded.size = size

    def visible_words(self, document: Document) -> int:
        return len(document.spans)

    def score(self, documents: Sequence[Document]) -> Scores:
        return self.score_encoded(self.encode(documents))

    def probe(self, document: Document) -> Probe:
        return PlainProbe(self, document)


class PlainProbe(Probe):
    """Runs the model again on each candidate, and never twice on one. It serves any victim."""

    def __init__(self, victim: Victim, document: Document) -> None:
        self._victim = victim
        (encoded,) = victim.encode([document])
        super().__init__(document, victim.visible_words(document), victim.score_encoded([encoded]))
        self._seen = {encoded: self.current}
        # Shorter words let the model read a little further; what lies far beyond is never read.
        reach = 2 * self.length + _SPARE_WORDS
        is_long = reach < len(document.spans)
        self._near = (
            document.with_text(document.text[: document.spans[reach][0]]) if is_long else document
        )

    def _score(
        self, texts: Sequence[Any], run: Callable[[Sequence[Any]], Scores], seen: dict[Any, Scores]
    ) -> Scores:
        if new := [text for text in dict.fromkeys(texts) if text not in seen]:
            scores = run(new)
            seen.update((text, scores[row : row + 1]) for row, text in enumerate(new))
            self.queries += len(new)
        return Scores.joined([seen[text] for text in texts])

    def _encoded(self, sets: Iterable[Swaps]) -> list[Any]:
        return self._victim.encode([self._near.edited(swaps) for swaps in sets])

    def swaps(self, positions: Positions, words: Sequence[str]) -> Scores:
        return self.edit_sets(list(map(self.with_swap, positions.tolist(), words)))

    def blanks(self, positions: Positions) -> Scores:
        texts = self._victim.encode_blanked(self._near.edited(self.committed), positions)
        return self._score(texts, self._victim.score_encoded, self._seen)

    def edit_sets(self, sets: Sequence[Swaps]) -> Scores:
        return self._score(self._encoded(sets), self._victim.score_encoded, self._seen)

    def move_to(self, swaps: Swaps) -> None:
        self.current = self.edit_sets([swaps])
        self.committed = dict(swaps)
