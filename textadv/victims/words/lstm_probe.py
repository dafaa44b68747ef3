"""The LSTM's probe. Each candidate starts from the cached state before its position."""

from typing import TYPE_CHECKING

import numpy as np

from textadv.language.pool import Indices
from textadv.victims.probe import Guide, GuideKind
from textadv.victims.scores import Floats
from textadv.victims.words.lstm_cell import Run
from textadv.victims.words.probe import WordProbe
from textadv.victims.words.splices import Ids

if TYPE_CHECKING:
    from textadv.victims.words.lstm import LstmVictim

_STRIDE = 16  # Steps between two looks at which candidates are done.
_CHUNK = 128
_REJOINED = 16  # In units of the last place: closer than this, two states differ by rounding.


def _chunks(count: int) -> list[slice]:
    return [slice(first, first + _CHUNK) for first in range(0, count, _CHUNK)]


class LstmProbe(WordProbe, Guide):
    _victim: "LstmVictim"

    @property
    def guide_kind(self) -> GuideKind:
        return "step"

    def _prepare(self, changed: range | None) -> Floats:
        cell = self._victim.cell
        if changed is None:
            self._inputs = cell.inputs(self._ids)
            self._run: Run = cell.run(self._inputs.copy(), cell.blank, cell.blank)
        elif changed:
            first, stop, run = changed.start, changed.stop, self._run
            self._inputs[first:stop] = cell.inputs(self._ids[first:stop])
            rest = cell.run(self._inputs[first:].copy(), run.hidden[first], run.cells[first])
            run.gates[first:], run.hidden[first:], run.cells[first:] = rest
        vector: Floats = self._run.hidden[1:].mean(0)
        return vector

    def _swapped(self, positions: Indices, ids: Ids) -> Floats:
        changes = [self._change_in_sum(positions[part], ids[part]) for part in _chunks(len(ids))]
        return np.concatenate(changes) / len(self._ids)

    def _change_in_sum(self, starts: Indices, ids: Ids) -> Floats:
        """All advance together, and one whose state has rejoined the text's own stops."""
        cell, own, length = self._victim.cell, self._run, len(self._ids)
        steps, active = np.arange(_STRIDE)[:, None], np.arange(len(ids))
        hidden, cells = own.hidden[starts], own.cells[starts]
        change, rounding = np.zeros_like(hidden), _REJOINED * np.finfo(hidden.dtype).eps
        new: Floats | None = cell.inputs(ids)
        while len(active):
            positions = (starts + steps)[: length - starts.min()]
            inputs = self._inputs.take(positions, 0, mode="clip")
            if new is not None:
                inputs[0], new = new, None
            run = cell.run(inputs, hidden, cells)
            moved = run.hidden[1:] - own.hidden.take(positions + 1, 0, mode="clip")
            change[active] += moved.sum(0, where=(positions < length)[:, :, None])
            starts = np.minimum(starts + _STRIDE, length)
            cached = own.cells[starts]
            gap = np.maximum(abs(run.cells[-1] - cached) / (1 + abs(cached)), abs(moved[-1]))
            going = np.flatnonzero((starts < length) & (gap.max(1) > rounding))
            active, starts = active[going], starts[going]
            hidden, cells = run.hidden[-1, going], run.cells[-1, going]
        return change

    def guesses(self, ids: Indices, weights: Floats, spare_queries: float) -> Floats:
        """A word's own step is too far from linear for a gradient: it is taken exactly."""
        self.meter.spend(2)
        cell, own = self._victim.cell, self._run
        direct = self._victim.head_columns @ weights / len(self._ids)
        by_hidden, by_cells = cell.gradients(own, direct.astype(own.hidden.dtype))
        positions, words = self._first_words(ids)
        before = np.vecdot(own.hidden[1:], by_hidden) + np.vecdot(own.cells[1:], by_cells)
        guesses: Floats = -before[positions]
        recalled = cell.recalled(own.hidden[:-1])
        for part in _chunks(len(ids)):
            starts, given = positions[part], cell.inputs(words[part])
            given += recalled[starts]
            hidden, cells = cell.step(given, own.cells[starts])
            guesses[part] += np.vecdot(hidden, by_hidden[starts])
            guesses[part] += np.vecdot(cells, by_cells[starts])
        return guesses

    def _first_words(self, ids: Indices) -> tuple[Indices, Ids]:
        """For a guess, an edit is a swap of its first word: where that stands, and its new id."""
        splices = self._splices
        splices.work_out(ids)
        tokens = self.pool.firsts[ids] + self._offset
        new = splices.ids[ids, tokens - splices.firsts[ids]]  # Past an article that changes too.
        now = self._now(tokens)
        return np.where(now < 0, tokens, now).clip(0, len(self._ids) - 1), new
