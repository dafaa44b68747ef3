"""What the CNN's and the LSTM's fast probes share: a text with a short run of its ids replaced."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from textadv.language.document import Document, Swaps
from textadv.victims.scores import Floats, Positions, Scores
from textadv.victims.victim import Probe
from textadv.victims.words.model import UNKNOWN, WordVictim

Ids = NDArray[np.int32]


class WordProbe(Probe):
    def __init__(self, victim: WordVictim, document: Document) -> None:
        self._victim = victim
        self._offset = victim.offset(document)
        self._original = np.frombuffer(victim.encode([document])[0], np.int32)
        self._last_words: tuple[Sequence[str] | None, Ids] = (None, self._original)
        current = self._read(self._original.copy())
        super().__init__(document, victim.visible_words(document), current)

    @abstractmethod
    def _prepare(self, changed: range | None) -> Floats:
        """Cache what `_moves` needs of the current ids, and return their text vector.

        Since the last call, if there was one, no id outside `changed` has changed.
        """

    @abstractmethod
    def _moves(self, starts: Positions, ids: Ids) -> Floats:
        """How the text vector moves when a row of `ids` is written over the ids from its start."""

    def _word_ids(self, words: Sequence[str]) -> Ids:
        if words is not self._last_words[0]:  # A search offers one list step after step.
            self._last_words = words, np.frombuffer(self._victim.synonym_ids(words), np.int32)
        return self._last_words[1]

    def _read(self, ids: Ids, changed: range | None = None) -> Scores:
        self._ids = ids
        self._vector = vector = self._prepare(changed)
        return Scores(vector[None], self._victim.head.logits(vector)[None])

    def _logits(self, moves: Floats) -> Floats:
        """From the moves, so that a swap that changes nothing ties exactly."""
        self.queries += len(moves)
        return self.current.logits + moves @ self._victim.head_columns

    def _scores(self, moves: Floats) -> Scores:
        return Scores(self._vector + moves, self._logits(moves))

    def _edited_ids(self, swaps: Swaps) -> Ids:
        ids, changes = self._original.copy(), self.document.changes(swaps)
        positions = [position + self._offset for position in changes]
        ids[positions] = self._victim.synonym_ids(changes.values())
        return ids

    def swaps(self, positions: Positions, words: Sequence[str]) -> Scores:
        return self._scores(self._moves_of_swaps(positions, words))

    def rough_logits(self, positions: Positions, words: Sequence[str]) -> Floats:
        return self._logits(self._moves_of_swaps(positions, words))

    def _moves_of_swaps(self, positions: Positions, words: Sequence[str]) -> Floats:
        starts, ids = positions + self._offset, self._word_ids(words)
        moves = self._moves(starts, ids[:, None])
        if articles := self._articles_to_change(positions, words):
            rows = list(articles)
            pairs = np.stack([self._victim.ids_of(articles.values()), ids[rows]], 1)
            moves[rows] = self._moves(starts[rows] - 1, pairs)
        return moves

    def _articles_to_change(self, positions: Positions, words: Sequence[str]) -> dict[int, str]:
        document, changed = self.document, {}
        if document.after_article:
            current = document.changes(self.committed)
            for row, position in enumerate(positions.tolist()):
                if position in document.after_article:
                    original = document.words[position - 1]
                    article = document.new_article(position, words[row]) or original
                    if article != current.get(position - 1, original):
                        changed[row] = article
        return changed

    def blanks(self, positions: Positions) -> Scores:
        unknown = np.full((len(positions), 1), UNKNOWN, np.int32)
        return self._scores(self._moves(positions + self._offset, unknown))

    def edit_sets(self, sets: Sequence[Swaps]) -> Scores:
        self.queries += len(sets)
        return self._victim.score_encoded([self._edited_ids(swaps).tobytes() for swaps in sets])

    def move_to(self, swaps: Swaps) -> None:
        if moved := [p + self._offset for p, _ in swaps.items() ^ self.committed.items()]:
            changed = range(max(0, min(moved) - 1), max(moved) + 1)  # With an a or an before it.
            self.current = self._read(self._edited_ids(swaps), changed)
        self.committed = dict(swaps)
        self.queries += 1
