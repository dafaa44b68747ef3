"""The transformers' probe: cheap guesses at every swap, closer ones at the best, rough calls."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from textadv.language.document import Document
from textadv.victims.hub.patching import Patch
from textadv.victims.hub.pretrained import Pieces
from textadv.victims.neural import to_numpy
from textadv.victims.scores import Floats, Positions, Scores, ranks
from textadv.victims.victim import PlainProbe

if TYPE_CHECKING:
    from textadv.victims.hub.transformer import TransformerVictim

# A step patches as many pieces as this many texts have, and counts a query for each text.
_PATCHED_TEXTS = 3
_LEAST_PIECES = 128  # A short text gets more: so few cost little beside the gradient.
_PATCHING_SHARE = 0.2  # Of the queries that are left, at most.


class TransformerProbe(PlainProbe):
    has_gradient = True
    _victim: "TransformerVictim"

    def __init__(self, victim: "TransformerVictim", document: Document) -> None:
        super().__init__(victim, document)
        self._roughly_seen: dict[Pieces, Scores] = {}
        self._effects: dict[bytes, dict[tuple[int, str], float]] = {}  # By weights, then by swap.

    @property
    def shortlist_widths(self) -> tuple[int, int]:
        return (4, 4) if any(self._effects.values()) else (4, 16)

    def rough_logits(self, positions: Positions, words: Sequence[str]) -> Floats:
        if not self._victim.rough_type:
            return super().rough_logits(positions, words)
        texts = self._encoded(map(self.with_swap, positions.tolist(), words))
        for text in self._seen.keys() & texts:
            self._roughly_seen[text] = Scores(self._seen[text].logits, self._seen[text].logits)
        return self._score(texts, self._victim.score_roughly, self._roughly_seen).logits

    def guesses(
        self, positions: Positions, words: Sequence[str], weights: Floats, spare_queries: float
    ) -> Floats:
        victim, edited = self._victim, self._near.edited(self.committed)
        aligned = victim.tokeniser.align(edited)
        trace = victim.trace(aligned.pieces, weights)
        self.queries += 2
        old = {p: aligned.covering(edited.spans[p]) for p in np.unique(positions).tolist()}
        swaps = list(zip(positions.tolist(), words, strict=True))
        patches = [Patch(old[position], victim.word_pieces(word)) for position, word in swaps]
        table = victim.network.get_input_embeddings().weight.detach()
        guesses = _by_embeddings(table, trace.gradient, aligned.pieces, patches)
        if not (trace.can_patch and victim.can_patch):  # Some models mask only a long text.
            return guesses
        known = self._effects.setdefault(weights.tobytes(), {})
        order = _in_turn(np.array([known.get(swap, np.nan) for swap in swaps]), guesses)
        length = max(1, len(aligned.pieces))
        cost = np.cumsum([len(patches[index].new) for index in order]) / length
        wanted = max(_PATCHED_TEXTS, _LEAST_PIECES / length)
        if count := int((cost <= min(wanted, spare_queries * _PATCHING_SHARE)).sum()):
            chosen = np.sort(order[:count])
            effects = victim.effects(trace, aligned.pieces, [patches[index] for index in chosen])
            self.queries += math.ceil(cost[count - 1])
            known.update(zip([swaps[index] for index in chosen], effects.tolist(), strict=True))
            chosen, helpful = chosen[np.argsort(-effects, kind="stable")], (effects > 0).sum()
            order = np.concatenate([chosen[:helpful], order[count:], chosen[helpful:]])
        return -np.argsort(order).astype(float)


def _in_turn(effects: Floats, guesses: Floats) -> Positions:
    """The best swap by an earlier step's effects, the best guess among the others, and so on."""
    turns, is_new = np.empty(len(effects), int), np.isnan(effects)
    turns[is_new], turns[~is_new] = ranks(guesses[is_new]), ranks(effects[~is_new])
    return np.argsort(turns, kind="stable")


def _by_embeddings(
    table: Tensor, gradient: Tensor, pieces: Pieces, patches: Sequence[Patch]
) -> Floats:
    """All of a word's pieces move together, from their mean to the mean of the new word's."""
    old = {word: row for row, word in enumerate(dict.fromkeys(patch.old for patch in patches))}
    rows = [old[patch.old] for patch in patches]
    pull = _means(list(old), gradient) * gradient.new_tensor(list(map(len, old)))[:, None]
    start = _means([pieces[word.start : word.stop] for word in old], table)
    end = _means([patch.new for patch in patches], table)
    moves, pulls = (end - start[rows]).float(), pull[rows].float()
    # A swap is too long a step for its own word's gradient alone. It is also judged by the
    # direction that all words share, and by its length, each times the word's weight.
    weight = pulls.norm(dim=1)
    signs = torch.stack([(moves * pulls).sum(1), weight * (moves @ pull.sum(0).float())])
    signs = torch.cat([signs, (weight * moves.norm(dim=1))[None]])
    spread = signs.std(1, correction=0).clamp(min=1e-30)
    return to_numpy(signs.new_tensor([1, 1, 0.5]) / spread @ signs)


def _means(groups: Sequence[Sequence[int]], rows: Tensor) -> Tensor:
    flat = torch.tensor(list(itertools.chain(*groups)), dtype=torch.long)
    starts = torch.tensor([0, *itertools.accumulate(map(len, groups[:-1]))])
    return nn.functional.embedding_bag(flat.to(rows.device), rows, starts.to(rows.device))
