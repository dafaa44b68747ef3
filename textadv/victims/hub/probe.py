"""The transformers' probe: cheap guesses at every swap, closer ones at the best, rough calls."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from textadv.text.edit import edited_spans
from textadv.text.pool import Indices, Pool, State
from textadv.victims.hub.patching import Patch, Trace
from textadv.victims.hub.pieces import Aligned, Pieces
from textadv.victims.memory import Memory
from textadv.victims.neural import to_numpy
from textadv.victims.probe import Guide, GuideKind, Meter
from textadv.victims.scores import Floats, ranks
from textadv.victims.victim import PlainProbe

if TYPE_CHECKING:
    from textadv.victims.hub.transformer import TransformerVictim

# Until each edit has been patched once, a step patches as many pieces as this many texts have.
# It counts a query for each text.
_PATCHED_TEXTS = 3
_LEAST_PIECES = 128  # A short text gets more: so few cost little beside the gradient.
_TRACED_PIECES = 512  # So many are kept, or one text. Each takes 70 kB in DistilBERT.
_PATCHING_SHARE = 0.2  # Of the queries that are left, at most.


class _Traced(NamedTuple):
    aligned: Aligned
    trace: Trace
    effects: dict[int, float]  # By edit, for those that were patched into it.


class TransformerProbe(PlainProbe, Guide):
    _victim: "TransformerVictim"

    def __init__(self, victim: "TransformerVictim", pool: Pool, meter: Meter) -> None:
        super().__init__(victim, pool, meter)
        self._roughly_seen = Memory()
        self._effects: dict[bytes, dict[int, float]] = {}  # By weights, then by edit.
        self._traces: dict[tuple[frozenset[int], bytes], _Traced] = {}  # By state and weights.

    @property
    def guide_kind(self) -> GuideKind:
        return "patching" if any(self._effects.values()) else "gradient"

    def rough_states(self, states: Sequence[State]) -> Floats:
        if not self._victim.rough_type:
            return super().rough_states(states)
        texts = self._encoded(states)
        return self._remembered(texts, self._victim.score_roughly, self._roughly_seen).logits

    def rough_moves(self, ids: Indices) -> Floats:
        return super().rough_moves(ids) + self._drift()

    def undos(self, rough: bool) -> Floats:
        return super().undos(rough) + (self._drift() if rough else 0)

    def _drift(self) -> Floats:
        """Texts that are alike are rounded alike. A search would take that error for progress."""
        if not self._victim.rough_type:
            return np.zeros(1)
        for (state, _), traced in self._traces.items():
            if state == frozenset(self.state):
                return self.current.logits - to_numpy(traced.trace.logits)
        texts, seen = self._encoded([self.state]), self._roughly_seen
        key = hash(texts[0])  # This text has been counted as a query already.
        rough = seen[[key]] if key in seen else self._victim.score_roughly(texts)
        return self.current.logits - rough.logits

    @property
    def rough_error(self) -> float:
        return self._victim.rough_error

    def guesses(self, ids: Indices, weights: Floats, spare_queries: float) -> Floats:
        victim, traced = self._victim, self._traced(weights)
        pieces, trace = traced.aligned.pieces, traced.trace
        patches = self._patches(ids, traced.aligned)
        table = victim.network.get_input_embeddings().weight.detach()
        guesses = _by_embeddings(table, trace.gradient, pieces, patches)
        # Some models mask only a long text, so the trace is asked too. A guard spares no queries,
        # and may tell apart edits that the model reads alike.
        if not (spare_queries and trace.can_patch and victim.can_patch):
            return guesses
        # Many look-alikes are one unknown piece, and would fill a shortlist with one move.
        distinct, repeats = _distinct(patches)
        known = self._effects.setdefault(weights.tobytes(), {})
        earlier = np.array([known.get(id_, np.nan) for id_ in ids[distinct].tolist()])
        order = distinct[_in_turn(earlier, guesses[distinct])]
        order = order[[id_ not in traced.effects for id_ in ids[order].tolist()]]
        are_known = not np.isnan(earlier).any()
        wanted = max(0 if are_known else _PATCHED_TEXTS * len(pieces), _LEAST_PIECES)
        if count := self._pay_for([patches[i] for i in order], pieces, wanted, spare_queries):
            chosen = np.sort(order[:count])
            found = victim.effects(trace, pieces, [patches[i] for i in chosen])
            traced.effects.update(zip(ids[chosen].tolist(), found.tolist(), strict=True))
        known |= traced.effects
        effects = np.array([traced.effects.get(id_, np.nan) for id_ in ids.tolist()])
        effects[repeats] = np.nan
        best_first = np.append(_around_the_untried(effects, order[count:]), repeats)
        return -np.argsort(best_first).astype(float)

    def _traced(self, weights: Floats) -> _Traced:
        """A search comes back to a state for each tier of edits, and after a step that failed."""
        if (key := (frozenset(self.state), weights.tobytes())) not in self._traces:
            self.meter.spend(2)
            aligned = self._victim.tokeniser.align(self._edited(self.state))
            if len(aligned.pieces) * (len(self._traces) + 1) > _TRACED_PIECES:
                self._traces.clear()
            trace = self._victim.trace(aligned.pieces, weights)
            self._traces[key] = _Traced(aligned, trace, {})
        return self._traces[key]

    def _patches(self, ids: Indices, aligned: Aligned) -> list[Patch]:
        """Each edit as whole words: the pieces that now stand there, and the new ones."""
        pool = self.pool
        widened = list(map(pool.widened, ids.tolist()))
        spans = list(dict.fromkeys(span for span, _ in widened))
        now = edited_spans(spans, pool.edits(self.state))
        old = dict(zip(spans, map(aligned.covering, now), strict=True))
        return [
            Patch(old[span], self._victim.word_pieces(pool.new[id_] if pool.is_swap[id_] else new))
            for id_, (span, new) in zip(ids.tolist(), widened, strict=True)
        ]

    def _pay_for(
        self, patches: Sequence[Patch], pieces: Pieces, wanted: int, spare_queries: float
    ) -> int:
        """How many of the first patches this step affords."""
        length = max(1, len(pieces))
        cost = np.cumsum([len(patch.new) for patch in patches]) / length
        count = int((cost <= min(wanted / length, spare_queries * _PATCHING_SHARE)).sum())
        self.meter.spend(math.ceil(cost[count - 1]) if count else 0)
        return count


def _distinct(patches: Sequence[Patch]) -> tuple[Indices, Indices]:
    """Those that give a text of their own, and those that repeat an earlier one's."""
    firsts: dict[object, int] = {}
    is_first = [
        not old or firsts.setdefault((old, *new), place) == place
        for place, (old, new) in enumerate(patches)
    ]
    return np.flatnonzero(is_first), np.flatnonzero(np.logical_not(is_first))


def _around_the_untried(effects: Floats, untried: Indices) -> Indices:
    """The helpful patches, best first; then the moves that were not patched; then the harmful."""
    patched = np.argsort(-effects, kind="stable")[: (~np.isnan(effects)).sum()]
    helpful = (effects > 0).sum()
    return np.concatenate([patched[:helpful], untried, patched[helpful:]])


def _in_turn(effects: Floats, guesses: Floats) -> Indices:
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
    """Not by embedding_bag, which older releases of torch lack on MPS."""
    flat = torch.tensor(list(itertools.chain(*groups)), dtype=torch.long).to(rows.device)
    sizes = torch.tensor(list(map(len, groups)))
    owners = torch.repeat_interleave(sizes).to(rows.device)
    sums = rows.new_zeros(len(groups), rows.shape[1]).index_add_(0, owners, rows[flat])
    return sums / sizes.clamp(min=1).to(rows.device)[:, None]
