"""A task says how to build a row filter. It is small, so that it can be sent to any worker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from textadv.options import AttackOptions, ModelOptions
from textadv.streams.records import Row
from textadv.victims.victim import Victim


class RowFilter(Protocol):
    key: str
    signature: str
    victim: Victim

    def __call__(self, row: Row) -> Row: ...


@dataclass(frozen=True)
class Task:
    model: ModelOptions
    build: Callable[[Victim], RowFilter]  # A class, or a partial of a module's function.


def build_attacker(victim: Victim, options: AttackOptions, seed: int) -> RowFilter:
    from textadv.attacks.runner import Attacker
    from textadv.detectors.detector import Calibration, Detector

    watcher = None if options.evade is None else Detector(victim, Calibration.load(options.evade))
    return Attacker(victim, options, seed, watcher)
