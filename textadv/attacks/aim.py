"""What an attack is after and by which method, which both depend on what the victim gives."""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from textadv.attacks.goals import ClassGoal, Goal
from textadv.attacks.methods.geometry import geometry
from textadv.attacks.methods.pwws import pwws
from textadv.attacks.methods.steepest import steepest
from textadv.attacks.search import Search
from textadv.errors import RowError, UsageError
from textadv.options import AttackOptions
from textadv.resolver import resolve
from textadv.victims.victim import Victim


class Method(NamedTuple):
    name: str
    signed_name: str
    run: Callable[[Search], None]
    only_adds: bool = False  # It takes no edit back.


METHODS = {
    "geometry": Method("geometry", "geometry", geometry, only_adds=True),
    "steepest": Method("steepest", "steepest", steepest),
    "pwws": Method("pwws", "pwws", pwws, only_adds=True),
}


def choose_method(victim: Victim, options: AttackOptions, methods: Mapping[str, Method]) -> Method:
    if options.rank_once:
        return methods["geometry"]._replace(run=functools.partial(geometry, rank_once=True))
    spec = "geometry" if options.method is None else options.method
    if isinstance(spec, str) and spec in methods:
        return methods[spec]
    plugin = resolve(spec, "--method", methods)

    def run(search: Search) -> None:
        with plugin.running():
            plugin.function(search)

    return Method(plugin.name, plugin.signed_name, run)


class Aim:
    def __init__(self, victim: Victim, options: AttackOptions) -> None:
        self._victim, self._options = victim, options
        self.target = None if options.target is None else self._class_of(options.target)
        self.settings: dict[str, object] = {
            "min_confidence": options.min_confidence,
            "target": None if self.target is None else victim.classes[self.target],
        }

    def goal(self, gold: int) -> Goal:
        return ClassGoal(gold, len(self._victim.classes), self.target, self._options.min_confidence)

    def _class_of(self, target: str) -> int:
        try:
            return self._victim.classes.index(target)
        except (RowError, UsageError):
            names = ", ".join(self._victim.classes.names)
            raise UsageError(f"unknown --target {target!r}; use one of {names}") from None
