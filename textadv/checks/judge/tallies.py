"""How often each of the lexicon's commoner offers was found sound where it was tried."""

import functools
from importlib.resources import files
from typing import NamedTuple


class Tally(NamedTuple):
    sound: int = 0
    unsound: int = 0


@functools.cache
def tallies_file() -> bytes:
    return (files(__package__) / "tallies.txt").read_bytes()


@functools.cache
def _lines() -> dict[str, str]:
    lines = (line for line in tallies_file().decode().splitlines() if not line.startswith("#"))
    return {old: rest for old, _, rest in (line.partition(" = ") for line in lines)}


@functools.lru_cache(maxsize=50_000)
def tallies_of(old: str) -> tuple[dict[str, Tally], Tally]:
    """By new text, and over all of them. Both texts are in lower case."""
    found = {}
    for entry in filter(None, _lines().get(old, "").split(", ")):
        new, _, counts = entry.rpartition(" ")
        sound, asked = map(int, counts.split("/"))
        found[new] = Tally(sound, asked - sound)
    return found, Tally(*map(sum, zip(*found.values(), strict=True)))
