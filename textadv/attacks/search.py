"""One row's search, as a method sees it: to read and to move, within the limits and the checks."""

import itertools
import operator
import zlib
from collections.abc import Container, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from textadv.attacks.candidates import Candidates
from textadv.attacks.goals import Goal
from textadv.attacks.history import CLEARANCE, SearchHistory
from textadv.text.edit import Edit
from textadv.text.pool import Indices, Mask, Proposals, State, without
from textadv.text.words import Span
from textadv.victims.probe import Guide, GuideKind, Meter
from textadv.victims.scores import Floats, LinearHead, Scores
from textadv.victims.victim import Victim

SomeIds = Indices | Sequence[int]

_TIE = 1e-9
_NO_CANDIDATE = "an edit must be one of search.candidates"


def first_best(values: Floats) -> int:
    """The index of the largest value. Ties, up to rounding, go to the first."""
    return int((values >= values.max() - _TIE).argmax())


class Costs(NamedTuple):
    """As shares of all that an example may cost."""

    added: Floats  # By move, less those of the edits that it displaces.
    made: Floats  # By edit of the state.
    own: Floats  # By move, whatever it displaces.

    @property
    def left(self) -> float:
        return 1 + _TIE - float(self.made.sum())


class Search:
    """An edit is known by its id. Every array that it gives out is a copy."""

    __slots__ = (
        "_candidates",
        "_head",
        "_history",
        "_is_thorough",
        "_pool",
        "_probe",
        "_seed",
        "_vocabulary",
    )

    def __init__(
        self,
        candidates: Candidates,
        history: SearchHistory,
        head: LinearHead,
        vocabulary: Container[str] | None,
        seed: int = 0,
        is_thorough: bool = False,
    ) -> None:
        self._seed, self._is_thorough = seed, is_thorough
        self._candidates, self._history, self._probe = candidates, history, history.probe
        self._pool, self._head, self._vocabulary = candidates.pool, head, vocabulary

    # What plug-ins are promised.

    @property
    def text(self) -> str:
        """The original."""
        return self._pool.document.text

    @property
    def candidates(self) -> Indices:
        """From left to right."""
        return self._candidates.every().copy()

    def edit(self, id_: int) -> Edit:
        return self._pool.edit(self._one_checked(id_))

    @property
    def state(self) -> State:
        """The edits in place, in the order made."""
        return self._probe.state

    @property
    def margin(self) -> float:
        """How far the goal is, in logits. Below 0 it is met."""
        return self.goal.margin(self._probe.current.logits[0])

    @property
    def is_met(self) -> bool:
        return self._history.is_met

    def may_edit(self) -> bool:
        """Whether the limit leaves room for one more edit."""
        return self._history.budget.allows_edits(len(self.state) + 1, self._candidates.sites)

    def margins(self, ids: SomeIds) -> Floats:
        """The margin after each of these edits, one at a time, on top of the state."""
        return self.goal.nearest_margins(self.moves(ids).logits) if len(ids) else np.zeros(0)

    def commit(self, id_: int) -> bool:
        """Make an edit, in place of any that it overlaps. False if a check or the limit refuses."""
        return self._move(self.after(id_))

    def undo(self, id_: int) -> bool:
        return self._move(without(self.state, id_))

    # What else the built-in methods use.

    @property
    def goal(self) -> Goal:
        return self._history.goal

    @property
    def head(self) -> LinearHead:
        return self._head

    @property
    def best(self) -> State | None:
        """The fewest edits that have met the goal."""
        return self._history.best

    @property
    def logits(self) -> Floats:
        current: Floats = self._probe.current.logits[0].copy()
        return current

    @property
    def vector(self) -> Floats:
        current: Floats = self._probe.current.vectors[0].copy()
        return current

    @property
    def queries_left(self) -> float:
        """Those that a method may spend: the runner's own are set aside."""
        return self._history.budget.queries_left - self._history.reserved_queries

    @property
    def moves_are_cheap(self) -> bool:
        return self._probe.moves_are_cheap

    @property
    def is_defended(self) -> bool:
        return self._probe.is_defended

    @property
    def trusts_guide(self) -> bool:
        """Whether it may give up on a guide's word. Behind a defence the guide may mislead."""
        return not (self._is_thorough or self.is_defended)

    @property
    def guide_kind(self) -> GuideKind | None:
        return self._probe.guide_kind if isinstance(self._probe, Guide) else None

    @property
    def site_positions(self) -> Indices:
        """By site, from left to right: its word."""
        return self._candidates.positions()

    def at_site(self, site: int) -> Indices:
        """Expensive checks see a site's edits only now."""
        return self._candidates.at(site).copy()

    def sites_of(self, ids: Indices) -> Indices:
        return self._candidates.sites_of(ids)

    def is_known(self, positions: Indices) -> Mask:
        """Whether the victim's vocabulary, if it has one, holds each of these words."""
        known, words = self._vocabulary, [*self._pool.document.words, ""]
        if known is None:
            return np.ones(len(positions), bool)
        return np.array([words[p] in known for p in positions.tolist()], bool)

    def displaces(self, ids: Indices) -> Mask:
        """Whether each edit would take another's place, and so add none."""
        return np.asarray(self._pool.excludes(ids, self.state).any(0))

    def has_room(self, ids: Indices) -> Mask:
        """Whether the limit of each edit's own kind leaves room for it."""
        return self._candidates.has_room(self.state, ids)

    def costs(self, ids: Indices) -> Costs | None:
        """None unless a check weighs edits, as the judge does."""
        if (shares := self._candidates.costs(np.append(ids, self.state).astype(np.intp))) is None:
            return None
        own, made = shares[: len(ids)], shares[len(ids) :]
        return Costs(own - made @ self._pool.excludes(ids, self.state), made, own)

    def own_costs(self, ids: Indices) -> Floats:
        """Each edit's share of the allowance, or 0 if no check weighs edits."""
        shares = self._candidates.costs(ids)
        return np.zeros(len(ids)) if shares is None else shares

    def after(self, id_: int) -> State:
        return self._pool.after(self.state, self._one_checked(id_))

    def would_accept(self, id_: int) -> bool:
        """Whether no check would veto this edit on top of the state."""
        return self._history.accepts(self.after(id_))

    def moves(self, ids: SomeIds) -> Scores:
        return self._probe.moves(self._affordable(ids)).copy()

    def rough_moves(self, ids: SomeIds) -> Floats:
        """Logits that are good enough to rank the moves."""
        return self._probe.rough_moves(self._affordable(ids)).copy()

    def undos(self, rough: bool = False) -> Floats:
        """The logits without each edit of the state in turn."""
        self._history.afford(len(self.state))
        return self._probe.undos(rough).copy()

    def blanks(self, positions: Indices) -> Floats:
        """The logits with each of these words unknown. Where there is none, they stay."""
        words, rows = positions, None
        if positions[-1] >= self._probe.length or (positions[1:] <= positions[:-1]).any():
            words, rows = np.unique(positions.clip(max=self._probe.length), return_inverse=True)
            words = words[words < self._probe.length]
        self._history.afford(len(words))
        blanked = [self._probe.blanks(words)] if len(words) else []
        logits = np.concatenate([*blanked, self._probe.current.logits])
        return logits[:-1] if rows is None else logits[rows]

    def trials(self, spans: Sequence[Span], new: str) -> Floats:
        """The logits with this text in each span in turn: a look at edits that no one proposed."""
        self._history.afford(len(spans))
        return self._probe.rough_moves(self._pool.add(Proposals("", spans, [[new]] * len(spans))))

    def likeness(self, ids: Indices) -> Floats:
        """How near to the original the state would be after each edit, if a check measures it."""
        return self._candidates.likeness(list(map(self.after, ids.tolist())))

    def spans_of(self, ids: Indices) -> list[Span]:
        return list(
            zip(self._pool.starts[ids].tolist(), self._pool.ends[ids].tolist(), strict=True)
        )

    @property
    def words(self) -> list[Span]:
        """The original's tokens."""
        return self._pool.document.spans.copy()

    def guesses(self, ids: Indices, rival: int) -> Floats:
        """Higher for a move that the guide expects to make more progress toward the rival."""
        assert isinstance(self._probe, Guide)
        self._history.afford(2)
        weights = np.zeros(self.goal.classes)
        weights[[rival, self.goal.source(self.logits, rival)]] = 1, -1
        return self._probe.guesses(self._checked(ids), weights, self.queries_left - 2)

    def suspicion(self, state: Iterable[int]) -> float:
        """What the checks of a flip say of these edits. It counts only at 0 or below."""
        return self._history.suspicion(self._as_state(state))

    def commit_best(self, ids: Indices, values: Floats, least: float) -> bool:
        """The edit of the highest value above `least` that no check vetoes, if there is one."""
        values = values.copy()
        while values[best := first_best(values)] > least:
            if self.commit(ids[best]):
                return True
            values[best] = -np.inf
        return False

    def move_to(self, state: Iterable[int]) -> bool:
        return self._move(self._as_state(state))

    def narrow(self, ids: Indices | None) -> None:
        """Offer only these candidates from now on, or with None all."""
        self._candidates.narrow(ids)

    def start_over(self) -> None:
        self._history.go_on(afresh=True)

    # For a search that sees only labels.

    @property
    def max_edits(self) -> int:
        return self._history.budget.max_edits

    def random(self) -> np.random.Generator:
        """By the seed and the text alone."""
        return np.random.default_rng([self._seed, zlib.crc32(ascii(self.text).encode())])

    def gaps(self) -> Indices:
        """For each word an edit that deletes it. `meets` takes these, though they are no moves."""
        document = self._pool.document
        spans = [document.spans[p] for p in range(self._probe.length) if document.editable[p]]
        return self._pool.add(Proposals("", spans, [[""]] * len(spans)))

    def are_compatible(self, ids: Indices) -> Mask:
        """Whether each edit overlaps none before it."""
        return np.asarray(~np.triu(self._pool.excludes(ids, tuple(ids)), 1).any(0))

    def meets(self, states: Sequence[Indices]) -> Mask:
        """Whether each set of compatible edits meets the goal. Limits and checks are not asked."""
        if not states:
            return np.zeros(0, bool)
        self._history.afford(len(states))
        logits = self._probe.states([tuple(ids.tolist()) for ids in states]).logits
        if not self.goal.is_any_flip:  # A flip that falls short of the goal shows no robustness.
            flips = itertools.compress(states, logits.argmax(1) != self.goal.gold)
            is_real = self._candidates.are_allowed
            self._history.has_flipped |= any(len(s) <= self.max_edits and is_real(s) for s in flips)
        return self.goal.nearest_margins(logits) < -CLEARANCE

    def may_meet(self, states: Sequence[Indices], is_proof: bool) -> Mask:
        """False where a rough score misses the goal: for a proof, by more than it could err."""
        is_affordable = 2 * len(states) <= self.queries_left
        if not (is_affordable and self.goal.is_any_flip and self._probe.rough_error):
            return np.ones(len(states), bool)
        logits = self._probe.rough_states([tuple(ids.tolist()) for ids in states])
        return self.goal.nearest_margins(logits) < is_proof * self._probe.rough_error

    def moves_on(self, other: Victim, ids: Indices) -> tuple[Floats, Floats]:
        """Another model's logits for the original, and after each edit. They are no queries."""
        probe = other.probe(self._pool, Meter())
        logits = probe.current.logits.repeat(len(ids), 0)
        if (is_read := self._pool.stops[ids] <= probe.length).any():
            logits[is_read] = probe.rough_moves(ids[is_read])
        return probe.current.logits[0], logits

    def mark_exhausted(self) -> None:
        """Every allowed set of edits has been tried, so a failure holds whatever the scores."""
        self._history.is_exhausted = True
        # The row names the limit, if that is what kept the search from more edits.
        self._history.budget.allows_edits(self.max_edits + 1, self._candidates.sites)

    def mark_flat(self) -> None:
        """No single edit changes the scores."""
        self._history.is_flat = True

    @property
    def is_blind(self) -> bool:
        return self._history.is_flat or self._probe.was_blind(was_steered=False)

    @property
    def ran_out(self) -> bool:
        return self._history.budget.ran_out

    def at_most(self, queries: float, is_required: bool) -> AbstractContextManager[None]:
        """A stage with fewer queries. If a required one runs out, the row cannot be `failed`."""
        return self._history.budget.at_most(queries + self._history.reserved_queries, is_required)

    def give_up(self) -> None:
        """End as out of queries."""
        self._history.budget.afford(int(self._history.budget.queries_left) + 1)

    def _move(self, state: State) -> bool:
        is_within = self._history.budget.allows_edits(len(state), self._candidates.sites)
        return is_within and self._history.move_to(state)

    def _as_state(self, ids: Iterable[int]) -> State:
        state: State = ()
        for id_ in self._checked(list(ids)).tolist():
            state = self._pool.after(state, id_)
        return state

    def _checked(self, ids: SomeIds) -> Indices:
        given = np.array(ids, None if len(ids) else np.intp)
        if given.dtype.kind != "i" or given.ndim != 1 or not self._candidates.are_allowed(given):
            raise ValueError(_NO_CANDIDATE)
        return given

    def _one_checked(self, id_: int) -> int:
        if not self._candidates.is_allowed(id_ := operator.index(id_)):
            raise ValueError(_NO_CANDIDATE)
        return id_

    def _affordable(self, ids: SomeIds) -> Indices:
        checked = self._checked(ids)
        self._history.afford(len(checked))
        return checked
