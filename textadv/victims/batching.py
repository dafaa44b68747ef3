"""Model calls in batches: sorted by length, shared among threads, halved when memory runs out."""

import threading
from collections.abc import Callable, Sequence, Sized
from concurrent.futures import Future
from typing import Generic, TypeVar

import numpy as np

from textadv.errors import RowError
from textadv.notes import note
from textadv.victims.scores import Scores

Encoded = TypeVar("Encoded", bound=Sized)


def is_out_of_memory(error: Exception) -> bool:
    message = str(error).lower()
    return isinstance(error, MemoryError) or "out of memory" in message or "t allocate" in message


class Batcher(Generic[Encoded]):
    """Whichever thread finds the model free runs every request that is waiting."""

    def __init__(self, run: Callable[[Sequence[Encoded]], Scores], size: int) -> None:
        self.size = size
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
        parts, done = [], 0
        while done < len(order):
            batch = [texts[index] for index in order[done : done + self.size]]
            try:
                parts.append(self._run(batch))
                done += len(batch)
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise RowError("out of memory on one text; try a smaller --dtype") from None
                self.size = len(batch) // 2
                note(f"out of memory; going on with batches of {self.size}")
        return Scores.joined(parts)[np.argsort(order)]
