"""Before hardening, each word's vector moves toward those of the words that it may stand for.

Most flips come from a synonym that training rarely or never showed, and that the model misreads.
"""

from collections import Counter

import torch

from textadv.language.edit import MISSPELLINGS
from textadv.language.pool import Indices, Pool
from textadv.language.words import fold, words_of
from textadv.victims.neural import NeuralVictim
from textadv.victims.words.model import WordVictim


class Tying:
    weight = 0.3  # Of a word's use as a synonym, against one in the text itself.
    prior = 1.0

    def __init__(self, victim: NeuralVictim) -> None:
        self._victim, self._known = victim, len(victim.embeddings)
        self._uses: Counter[str] = Counter()
        self._swaps: Counter[tuple[str, str]] = Counter()

    def count(self, pool: Pool, ids: Indices) -> None:
        """A word model takes the synonyms that it lacks into its vocabulary."""
        self._uses.update(words_of(pool.document.text))
        edits = map(pool.edit, ids[pool.is_swap[ids]].tolist())
        swaps = [(fold(e.old), fold(e.new)) for e in edits if e.kind not in MISSPELLINGS]
        self._swaps.update(swaps)
        if isinstance(victim := self._victim, WordVictim):
            victim.add_words(new for old, new in swaps if old in victim.vocabulary)

    @torch.no_grad()
    def tie(self) -> None:
        """Each vector becomes the mean of its own and theirs, weighted by use."""
        table, row_of = self._victim.embeddings, self._victim.row_of
        links = [
            (new, old, self.weight * count)
            for words, count in self._swaps.items()
            for old, new in [map(row_of, words)]
            if old is not None and new is not None and old < self._known
        ]
        if not links:
            return
        new, old, weights = (torch.tensor(c, device=table.device) for c in zip(*links, strict=True))
        totals = torch.zeros_like(table[:, 0])
        for word, count in self._uses.items():
            if (row := row_of(word)) is not None and row < self._known:
                totals[row] += count
        totals[: self._known] += self.prior
        shares = weights / totals.index_add_(0, new, weights.to(table.dtype))[new]
        table.index_add_(0, new, shares[:, None].to(table.dtype) * (table[old] - table[new]))
