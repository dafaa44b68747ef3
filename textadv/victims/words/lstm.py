"""The paper's word LSTM: one layer with mean pooling."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from textadv.language.pool import Indices, Pool
from textadv.victims.batching import Halving
from textadv.victims.neural import to_numpy
from textadv.victims.probe import Guide, GuideKind, Meter, Probe
from textadv.victims.scores import Floats
from textadv.victims.words.model import WordVictim
from textadv.victims.words.networks import Lstm
from textadv.victims.words.probe import WordProbe
from textadv.victims.words.splices import Ids

_STRIDE = 16  # Steps between two looks at which candidates are done.
_CHUNK = 512
_REJOINED = 16  # In units of the last place: closer than this, two states differ by rounding.


class LstmVictim(WordVictim):
    arch, title = "lstm", "a word LSTM"
    audited_words = 8_000
    network: Lstm

    @cached_property
    def candidates_at_once(self) -> Halving:
        return Halving(_CHUNK)

    def probe(self, pool: Pool, meter: Meter) -> Probe:
        return LstmProbe(self, pool, meter)


class LstmProbe(WordProbe, Guide):
    """Each candidate starts from the cached state before its position; all advance together."""

    _victim: LstmVictim

    @property
    def guide_kind(self) -> GuideKind:
        return "step"

    def _tensor(self, values: Ids | Indices) -> Tensor:
        return torch.from_numpy(values).to(self._victim.device, torch.long)

    @torch.no_grad()
    def _prepare(self, changed: range | None) -> Floats:
        network = self._victim.network
        input_weight, state_weight, input_bias, state_bias = network.lstm.parameters()
        self._embedded = embedded = network.embedding(self._tensor(self._ids))
        states: Tensor = network.lstm(embedded)[0]
        # Index p holds the state before word p.
        self._hidden = nn.functional.pad(states, (0, 0, 1, 0))
        gates = nn.functional.linear(embedded, input_weight, input_bias + state_bias)
        self._gates = gates.addmm_(self._hidden[:-1], state_weight.T)
        enter, forget, update, _ = self._gates.chunk(4, 1)
        cells = _linear_recurrence(forget.sigmoid(), enter.sigmoid() * update.tanh())
        self._cells = nn.functional.pad(cells, (0, 0, 1, 0))
        return to_numpy(states.mean(0))

    @torch.no_grad()
    def _swapped(self, positions: Indices, ids: Ids) -> Floats:
        def change(rows: Sequence[int]) -> Tensor:
            part = slice(rows[0], rows[-1] + 1)
            return self._change_in_sum(self._tensor(positions[part]), self._tensor(ids[part]))

        changes = torch.cat(self._victim.candidates_at_once.in_parts(change, range(len(ids))))
        return to_numpy(changes / len(self._ids))

    def _change_in_sum(self, starts: Tensor, ids: Tensor) -> Tensor:
        network, length = self._victim.network, len(self._ids)
        steps = torch.arange(_STRIDE, device=ids.device)[:, None]
        active = torch.arange(len(ids), device=ids.device)
        hidden, cells = self._hidden[starts], self._cells[starts]
        change = torch.zeros_like(hidden)
        rounding = _REJOINED * torch.finfo(torch.promote_types(hidden.dtype, torch.float32)).eps
        first = True
        while len(active):
            positions = starts + steps
            within = positions.clamp(max=length - 1)
            embedded = nn.functional.embedding(within, self._embedded)
            if first:
                embedded[0], first = network.embedding(ids), False
            states, (hidden, cells) = network.lstm(embedded, (hidden[None], cells[None]))
            states -= nn.functional.embedding(within + 1, self._hidden)
            change.index_add_(0, active, states.mul_((positions < length)[:, :, None]).sum(0))
            starts = (starts + _STRIDE).clamp(max=length)
            cached = self._cells[starts]
            gap = ((cells[0] - cached).abs() / (1 + cached.abs())).maximum(states[-1].abs())
            going = ((starts < length) & (gap.amax(1) > rounding)).nonzero()[:, 0]
            active, starts, hidden, cells = active[going], starts[going], hidden[0], cells[0]
            hidden, cells = hidden[going], cells[going]
        return change

    @torch.no_grad()
    def guesses(self, ids: Indices, weights: Floats, spare_queries: float) -> Floats:
        """A word's own step is too far from linear for a gradient: it is taken exactly."""
        self.meter.spend(2)
        network = self._victim.network
        by_hidden, by_cells = self._state_gradients(weights)
        positions, words = self._first_words(ids)
        starts, new = self._tensor(positions), self._tensor(words)
        moves = network.embedding(new) - self._embedded[starts]
        input_weight, *_ = network.lstm.parameters()
        enter, forget, update, out = self._gates[starts].addmm_(moves, input_weight.T).chunk(4, 1)
        cells = forget.sigmoid() * self._cells[starts] + enter.sigmoid() * update.tanh()
        hidden = out.sigmoid() * cells.tanh()
        before = (self._hidden[1:] * by_hidden + self._cells[1:] * by_cells).sum(1)
        after = (hidden * by_hidden[starts] + cells * by_cells[starts]).sum(1)
        return to_numpy(after - before[starts])

    def _first_words(self, ids: Indices) -> tuple[Indices, Ids]:
        """For a guess, an edit is a swap of its first word: where that stands, and its new id."""
        splices = self._splices
        splices.work_out(ids)
        tokens = self.pool.firsts[ids] + self._offset
        new = splices.ids[ids, tokens - splices.firsts[ids]]  # Past an article that changes too.
        now = self._now(tokens)
        return np.where(now < 0, tokens, now).clip(0, len(self._ids) - 1), new

    def _state_gradients(self, weights: Floats) -> tuple[Tensor, Tensor]:
        """Of `weights @ logits`, by the hidden and the cell state after each word."""
        _, state_weight, *_ = (weight.detach() for weight in self._victim.network.lstm.parameters())
        direct = self._gates.new_tensor(self._victim.head_columns @ weights / len(self._ids))
        # torch gives no gradient by a state. With the gates' inputs as its inputs, it gives theirs.
        inputs = (self._gates - self._hidden[:-1] @ state_weight.T)[:, None]
        # On the processor, because cuDNN can be turned off only for all threads at once.
        inputs, hidden, cells, weight, pull = (
            tensor.cpu()
            for tensor in (
                inputs,
                self._hidden[:1, None],
                self._cells[:1, None],
                state_weight,
                direct,
            )
        )
        same = torch.eye(inputs.shape[2], dtype=inputs.dtype)
        with torch.enable_grad():
            inputs.requires_grad_()
            states = torch.lstm(
                inputs, (hidden, cells), [same, weight], False, 1, 0, True, False, False
            )
            by_gates = torch.autograd.grad(states[0].sum((0, 1)) @ pull, inputs)[0].to(
                direct.device
            )
        by_hidden = direct + nn.functional.pad(by_gates[1:, 0] @ state_weight, (0, 0, 0, 1))
        _, forget, _, out = self._gates.sigmoid().chunk(4, 1)
        shown = by_hidden * out * (1 - self._cells[1:].tanh() ** 2)
        total = _linear_recurrence(forget.roll(-1, 0).flip(0), shown.flip(0)).flip(0)
        return by_hidden, total - shown


def _linear_recurrence(keep: Tensor, add: Tensor) -> Tensor:
    """Every `c[t] = keep[t] * c[t - 1] + add[t]`, by doubling: torch returns only the last cell."""
    reach = 1
    while reach < len(add):
        add[reach:] = torch.addcmul(add[reach:], keep[reach:], add[:-reach])
        keep[reach:] = keep[reach:] * keep[:-reach]
        reach *= 2
    return add
