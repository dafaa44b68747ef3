"""How far a proof may go, and what it finds. The limit is a count, so that results repeat."""

from dataclasses import dataclass
from enum import Enum, auto

MOST_NODES = 300  # Of the CNN's program.
MOST_STATES = 10_000  # That are scored one by one.


class Finding(Enum):
    """Of one state, or of all that a search covers."""

    SAFE = auto()  # Or not allowed.
    FLIP = auto()
    OPEN = auto()


@dataclass
class Work:
    left: int

    def spend(self, nodes: int) -> bool:
        is_affordable = nodes <= self.left
        self.left -= nodes * is_affordable
        return is_affordable
