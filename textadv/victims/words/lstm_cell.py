"""The LSTM's recurrence and its gradient, in NumPy. Gates are in torch's order."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from textadv.victims.scores import Floats
from textadv.victims.words.splices import Ids

_GATES = 4  # Enter, forget, update and out.
_FEW_TEXTS = 4


class Run(NamedTuple):
    """By word, and perhaps by text. Index p of a state is the one before word p."""

    gates: Floats
    hidden: Floats
    cells: Floats


def _split(gates: Floats) -> list[Floats]:
    units = gates.shape[-1] // _GATES
    return [gates[..., gate * units : (gate + 1) * units] for gate in range(_GATES)]


def _dot_row_by_row(rows: Floats, weight: Floats, out: Floats) -> Floats:
    """For a product of matrices BLAS first copies the weights, which few rows do not repay."""
    np.matmul(rows[:, None], weight, out[:, None])
    return out


class Cell:
    """A sigmoid is tanh(x / 2) / 2 + 1 / 2, so with halved weights one tanh serves all gates."""

    def __init__(self, weights: Mapping[str, Floats], units: int) -> None:
        self._embeddings = weights["embedding.weight"]
        self._recurrent = weights["lstm.weight_hh_l0"]
        if self._recurrent.shape != (_GATES * units, units):
            raise ValueError("its layers do not fit each other")
        self._scale = np.array([0.5, 0.5, 1, 0.5], self._recurrent.dtype).repeat(units)
        self._shift = 1 - self._scale
        self._from_word = np.ascontiguousarray(weights["lstm.weight_ih_l0"].T * self._scale)
        self._from_state = np.ascontiguousarray(self._recurrent.T * self._scale)
        self._bias = (weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"]) * self._scale
        self.blank = np.zeros(units, self._recurrent.dtype)
        self.inputs(np.zeros(1, np.int32))  # Raises if the embeddings do not fit.

    def inputs(self, ids: Ids) -> Floats:
        """What each word gives to the gates."""
        inputs: Floats = self._embeddings.take(ids.ravel(), 0) @ self._from_word
        inputs += self._bias
        return inputs.reshape(*ids.shape, -1)

    def run(self, inputs: Floats, hidden: Floats, cells: Floats) -> Run:
        """The inputs become the gates. Each step is so small that it must allocate nothing."""
        run = Run(inputs, *np.empty((2, len(inputs) + 1, *hidden.shape), inputs.dtype))
        run.hidden[0], run.cells[0] = hidden, cells
        recalled, entering = np.empty_like(inputs[0]), np.empty_like(hidden)
        weight, scale, shift = self._from_state, self._scale, self._shift
        add, multiply, tanh = np.add, np.multiply, np.tanh
        is_few = hidden.ndim == 2 and 1 < len(hidden) <= _FEW_TEXTS
        recall: Callable[..., Floats] = _dot_row_by_row if is_few else np.dot
        words = zip(inputs, *_split(inputs), run.hidden[1:], run.cells[1:], strict=True)
        for gates, enter, forget, update, out, next_hidden, next_cells in words:
            tanh(add(gates, recall(hidden, weight, recalled), gates), gates)
            add(multiply(gates, scale, gates), shift, gates)
            multiply(enter, update, entering)
            cells = add(multiply(forget, cells, next_cells), entering, next_cells)
            hidden = multiply(tanh(cells, next_hidden), out, next_hidden)
        return run

    def gradients(self, run: Run, direct: Floats) -> tuple[Floats, Floats]:
        """Of the sum of `direct @ hidden` over one text, by each state after a word."""
        enter, forget, update, out = _split(run.gates)
        shown = np.tanh(run.cells[1:])
        to_cells, to_out = out * (1 - shown**2), shown * out * (1 - out)
        slopes = update * enter * (1 - enter), run.cells[:-1] * forget * (1 - forget)
        to_gates = np.stack([*slopes, enter * (1 - update**2)], 1)
        by_hidden, by_cells = np.zeros((2, len(shown) + 1, len(direct)), direct.dtype)
        by_hidden[-1] = direct
        by_gates = np.empty((_GATES, len(direct)), direct.dtype)
        by_first_three, by_out, flat = by_gates[:3], by_gates[3], by_gates.reshape(-1)
        by_word = (to_cells, to_gates, to_out, forget, by_hidden[:-1], by_cells[:-1])
        hidden, cells, total = by_hidden[-1], by_cells[-1], np.empty_like(direct)
        add, multiply, weight = np.add, np.multiply, self._recurrent
        backwards = zip(*(column[::-1] for column in by_word), strict=True)
        for showing, gating, outing, keeping, last_hidden, last_cells in backwards:
            add(multiply(hidden, showing, total), cells, total)
            multiply(total, gating, by_first_three)
            multiply(hidden, outing, by_out)
            hidden = add(flat.dot(weight, last_hidden), direct, last_hidden)
            cells = multiply(total, keeping, last_cells)
        return by_hidden[1:], by_cells[1:]
