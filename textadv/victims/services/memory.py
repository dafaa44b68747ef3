"""A service's answers so far, so that no text is sent twice, even by two rows at once."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np

from textadv.victims.scores import Floats

_MOST_TEXTS = 1_000_000  # About 250 MB.


class Answered:
    def __init__(self, fetch: Callable[[Sequence[str]], Floats]) -> None:
        self._fetch = fetch
        self._known: OrderedDict[bytes, bytes] = OrderedDict()
        self._asked: set[bytes] = set()
        self._changed = threading.Condition()

    def __call__(self, texts: Sequence[str]) -> Floats:
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
        wanted, found = dict(zip(keys, texts, strict=True)), {}
        while wanted:
            with self._changed:
                self._changed.wait_for(lambda: not self._asked.issuperset(wanted))
                for key in [key for key in wanted if key in self._known]:
                    found[key] = self._known[key]
                    del wanted[key]
                mine = {key: text for key, text in wanted.items() if key not in self._asked}
                self._asked.update(mine)
            if mine:
                self._ask(mine)
        return np.array([np.frombuffer(found[key]) for key in keys])

    def _ask(self, texts: dict[bytes, str]) -> None:
        """If it fails, a row that waited for one of these texts asks for itself."""
        answers = {}
        try:
            rows = self._fetch(list(texts.values()))
            answers = {key: row.tobytes() for key, row in zip(texts, rows, strict=True)}
        finally:
            with self._changed:
                while len(self._known) > _MOST_TEXTS:
                    self._known.popitem(last=False)
                self._known.update(answers)
                self._asked.difference_update(texts)
                self._changed.notify_all()
