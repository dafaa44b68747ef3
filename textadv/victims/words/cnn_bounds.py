"""Interval bounds on the CNN's units, over all the paths of a lattice."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import event

from textadv.notes import note_once
from textadv.victims.scores import Floats
from textadv.victims.words.lattice import Edges, Lattice
from textadv.victims.words.splices import Ids

# Which of a word's taps it adds to a window as the left neighbour, the centre or the right one.
LEFT, CENTRE, RIGHT = 2, 1, 0
HIGH, LOW = 0, 1
NO_EDGE = -1


class _Compiling(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("textadv."):
            note_once("compiling the CNN's bounds, once; it takes about half a minute")

    def on_end(self, event: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _Compiling())  # type: ignore[no-untyped-call]


class Bounds(NamedTuple):
    """The first axis of each is HIGH or LOW, and the last is the unit."""

    units: Floats  # After the rectifier.
    deciding: Ids  # The edge whose window gives that bound, or NO_EDGE where the rectifier does.
    lefts: Floats  # By junction: what the word before it may add to the next window.
    rights: Floats  # And the word after it to the one before.


class Bounded(NamedTuple):
    lattice: Lattice
    bounds: Bounds
    taps: Floats
    bias: Floats


def bounds_of(edges: Edges, taps: Floats, bias: Floats) -> Bounds:
    lefts, rights = _neighbours(edges.tails, edges.heads, edges.words, taps)
    units, deciding = _pooled(*edges, taps, bias, lefts, rights)
    return Bounds(units, deciding, lefts, rights)


def deciding_words(edges: Edges, taps: Floats, bounds: Bounds) -> Ids:
    """By HIGH or LOW, unit and tap: the word that gives each bound. Training follows these."""
    words: Ids = _words(edges.tails, edges.heads, edges.words, taps, *bounds[1:])
    return words


@numba.njit(cache=True, nogil=True)
def _neighbours(tails: Any, heads: Any, words: Any, taps: Any) -> Any:
    lefts = np.empty((2, heads.max() + 1, taps.shape[2]), taps.dtype)
    lefts[HIGH], lefts[LOW] = -np.inf, np.inf
    rights = lefts.copy()
    for edge in range(len(words)):
        for sides, junction, tap in ((lefts, heads[edge], LEFT), (rights, tails[edge], RIGHT)):
            added, high, low = taps[words[edge], tap], sides[HIGH, junction], sides[LOW, junction]
            for unit in range(len(added)):
                high[unit] = max(high[unit], added[unit])
                low[unit] = min(low[unit], added[unit])
    return lefts, rights


@numba.njit(cache=True, nogil=True)
def _pooled(
    tails: Any,
    heads: Any,
    words: Any,
    may_count: Any,
    is_sure: Any,
    taps: Any,
    bias: Any,
    lefts: Any,
    rights: Any,
) -> Any:
    """The highest window of any path, and the lowest that the highest of a path can be."""
    units = np.zeros((2, len(bias)), taps.dtype)
    deciding = np.full((2, len(bias)), NO_EDGE, np.int32)
    high, low, high_edge, low_edge = units[HIGH], units[LOW], deciding[HIGH], deciding[LOW]
    floors = np.full(lefts.shape[1:], np.inf, taps.dtype)  # By junction, over the paths up to it.
    floor_edges = np.full(floors.shape, NO_EDGE, np.int32)
    floors[0] = 0
    for edge in range(len(words)):
        tail, head, centre = tails[edge], heads[edge], taps[words[edge], CENTRE]
        if may_count[edge]:
            left, right = lefts[HIGH, tail], rights[HIGH, head]
            for unit in range(len(bias)):
                window = left[unit] + centre[unit] + right[unit] + bias[unit]
                high_edge[unit] = edge if window > high[unit] else high_edge[unit]
                high[unit] = max(high[unit], window)
        left, right, counts = lefts[LOW, tail], rights[LOW, head], is_sure[edge]
        before, before_edge = floors[tail], floor_edges[tail]
        after, after_edge = floors[head], floor_edges[head]
        for unit in range(len(bias)):
            window = left[unit] + centre[unit] + right[unit] + bias[unit]
            is_higher = counts & (window > before[unit])
            floor = window if is_higher else before[unit]
            floor_edge = edge if is_higher else before_edge[unit]
            after_edge[unit] = floor_edge if floor < after[unit] else after_edge[unit]
            after[unit] = min(after[unit], floor)
    is_last = np.ones(len(floors), np.bool_)  # The model's limit leaves several ends.
    is_last[tails], low[:] = False, np.inf
    for junction in np.flatnonzero(is_last):
        for unit in range(len(bias)):
            if floors[junction, unit] < low[unit]:
                low[unit], low_edge[unit] = floors[junction, unit], floor_edges[junction, unit]
    return units, deciding


@numba.njit(cache=True, nogil=True)
def _words(
    tails: Any, heads: Any, words: Any, taps: Any, deciding: Any, lefts: Any, rights: Any
) -> Any:
    found = np.zeros((*deciding.shape, taps.shape[1]), np.int32)
    for tap, sides, near, far in ((LEFT, lefts, tails, heads), (RIGHT, rights, heads, tails)):
        order = np.argsort(far)
        firsts = np.searchsorted(far[order], np.arange(sides.shape[1] + 1))
        for side, unit in np.ndindex(*deciding.shape):
            edge = deciding[side, unit]
            if edge != NO_EDGE:
                found[side, unit, CENTRE], junction = words[edge], near[edge]
                for other in order[firsts[junction] : firsts[junction + 1]]:
                    if taps[words[other], tap, unit] == sides[side, junction, unit]:
                        found[side, unit, tap] = words[other]
    return found
