"""Model calls in batches: sorted by length, shared among threads, halved when memory runs out."""

import threading
from collections.abc import Callable, Sequence, Sized
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Generic, TypeVar

import numpy as np

from textadv.errors import RowError
from textadv.notes import note
from textadv.victims.scores import Scores

Encoded = TypeVar("Encoded", bound=Sized)
Item = TypeVar("Item")
Result = TypeVar("Result")

TOO_LARGE = "out of memory on one text; try a smaller --dtype"

# Set when no one waits any longer for the row that this thread works on.
abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


def is_out_of_memory(error: Exception) -> bool:
    message = str(error).lower()
    return isinstance(error, MemoryError) or "out of memory" in message or "t allocate" in message


class Halving:
    """A batch size that is halved, for good, whenever memory runs out."""

    def __init__(self, size: int) -> None:
        self.size = size

    def halve(self, error: Exception, tried: int) -> None:
        """Raises unless a smaller batch could help."""
        if not is_out_of_memory(error):
            raise error
        if tried == 1:
            raise RowError(TOO_LARGE) from None
        self.size = tried // 2
        note(f"out of memory; going on with batches of {self.size}")

    def in_parts(
        self, run: Callable[[Sequence[Item]], Result], items: Sequence[Item]
    ) -> list[Result]:
        parts, done = [], 0
        while batch := items[done : done + self.size]:
            try:
                parts.append(run(batch))
                done += len(batch)
            except (MemoryError, RuntimeError) as error:
                self.halve(error, len(batch))
        return parts


class Batcher(Halving, Generic[Encoded]):
    """Whichever thread finds the model free runs every request that is waiting."""

    def __init__(self, run: Callable[[Sequence[Encoded]], Scores], size: int) -> None:
        super().__init__(size)
        self._run = run
        self._turn = threading.Condition()
        self._is_busy = False
        self._waiting: list[tuple[Sequence[Encoded], Future[Scores]]] = []

    def __call__(self, texts: Sequence[Encoded]) -> Scores:
        answer: Future[Scores] = Future()
        with self._turn:
            self._waiting.append((texts, answer))
            self._turn.wait_for(lambda: answer.done() or not self._is_busy)
            if answer.done():
                return answer.result()
            requests, self._waiting, self._is_busy = self._waiting, [], True
        try:
            self._serve(requests)
        finally:
            with self._turn:
                self._is_busy = False
                self._turn.notify_all()
        return answer.result()

    def _serve(self, requests: list[tuple[Sequence[Encoded], Future[Scores]]]) -> None:
        try:
            scores = self._in_batches([text for texts, _ in requests for text in texts])
        except Exception as error:
            if len(requests) == 1:
                requests[0][1].set_exception(error)
            else:  # One row's fault must not fail the rows that shared its batch.
                for request in requests:
                    self._serve([request])
            return
        start = 0
        for texts, answer in requests:
            answer.set_result(scores[start : start + len(texts)])
            start += len(texts)

    def _in_batches(self, texts: Sequence[Encoded]) -> Scores:
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        parts = self.in_parts(self._run, [texts[index] for index in order])
        return Scores.joined(parts)[np.argsort(order)]
