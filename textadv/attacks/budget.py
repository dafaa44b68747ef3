"""The one place that counts a row's queries and edits, and refuses."""

import math
from fractions import Fraction

from textadv.errors import TextadvError
from textadv.options import AttackOptions
from textadv.victims.probe import Meter


class OutOfQueriesError(TextadvError):
    """The next step would exceed --max-queries."""


class Budget(Meter):
    def __init__(self, options: AttackOptions) -> None:
        super().__init__()
        self._max_rate, self._max_queries = options.max_rate, options.max_queries or math.inf
        self.max_edits, self.edit_limit_name = options.max_edits, "max-edits"
        self.ran_out = self.hit_edit_limit = False

    def fit_to(self, words: int) -> None:
        if self._max_rate is not None:
            # As a fraction, because 0.29 * 100 is 28.999... in binary.
            by_rate = math.floor(Fraction(str(self._max_rate)) * words)
            if by_rate < self.max_edits:
                self.max_edits, self.edit_limit_name = by_rate, "max-rate"

    @property
    def queries_left(self) -> float:
        return self._max_queries - self.queries

    def afford(self, queries: int) -> None:
        if queries > self.queries_left:
            self.ran_out = True  # So that a method cannot hide it by catching the error.
            raise OutOfQueriesError

    def spend(self, queries: int) -> None:
        self.afford(queries)
        super().spend(queries)

    def allows_edits(self, edits: int, sites: int) -> bool:
        """The limit is to blame for a failure only if the text has as many sites."""
        self.hit_edit_limit |= self.max_edits < edits <= sites
        return edits <= self.max_edits
