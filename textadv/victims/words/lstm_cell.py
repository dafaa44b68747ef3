"""The LSTM's recurrence and its gradient, in NumPy. Gates are in torch's order."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from textadv.victims.scores import Floats
from textadv.victims.words.splices import Ids

_GATES = 4  # Enter, forget, update and out.


class Run(NamedTuple):
    """By word, and perhaps by text. Index p of a state is the one before word p."""

    gates: Floats
    hidden: Floats
    cells: Floats


def _split(gates: Floats) -> list[Floats]:
    units = gates.shape[-1] // _GATES
    return [gates[..., gate * units : (gate + 1) * units] for gate in range(_GATES)]


class Cell:
    """A sigmoid is tanh(x / 2) / 2 + 1 / 2, so with halved weights one tanh serves all gates."""

    def __init__(self, weights: Mapping[str, Floats], units: int) -> None:
        self._embeddings, self._recurrent = (
            weights["embedding.weight"],
            weights["lstm.weight_hh_l0"],
        )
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

    def recalled(self, hidden: Floats) -> Floats:
        """What each state gives to the gates."""
        return hidden @ self._from_state

    def step(self, given: Floats, cells: Floats) -> tuple[Floats, Floats]:
        """The hidden and cell states after all that is `given` to the gates, which is used up."""
        np.tanh(given, given)
        given *= self._scale
        given += self._shift
        enter, forget, update, out = _split(given)
        cells = forget * cells + enter * update
        return out * np.tanh(cells), cells

    def run(self, inputs: Floats, hidden: Floats, cells: Floats) -> Run:
        """`step` word after word, without its allocations. The inputs become the gates."""
        run = Run(inputs, *np.empty((2, len(inputs) + 1, *hidden.shape), inputs.dtype))
        run.hidden[0], run.cells[0] = hidden, cells
        recalled, entering = np.empty_like(inputs[0]), np.empty_like(hidden)
        weight, scale, shift = self._from_state, self._scale, self._shift
        add, multiply, tanh = np.add, np.multiply, np.tanh
        words = zip(inputs, *_split(inputs), run.hidden[1:], run.cells[1:], strict=True)
        for gates, enter, forget, update, out, next_hidden, next_cells in words:
            tanh(add(gates, hidden.dot(weight, recalled), gates), gates)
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
        for word in reversed(range(len(shown))):
            hidden = by_hidden[word + 1]
            cells = by_cells[word + 1] + hidden * to_cells[word]
            np.multiply(cells, to_gates[word], by_first_three)
            np.multiply(hidden, to_out[word], by_out)
            np.add(flat.dot(self._recurrent), direct, by_hidden[word])
            np.multiply(cells, forget[word], by_cells[word])
        return by_hidden[1:], by_cells[1:]
