"""The lexicon's text files, which `entries/README.md` describes, as senses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

KINDS = "arnmvitx"
SAFE, USUAL, NEVER = "", "~", "!"
BUILT_IN_CLASSES = frozenset(
    "@start @end @det @pron @prep @degree @not @modal @be @have @num @name "  # noqa: SIM905
    "@noun @verb @adj @adv @ing".split()
)
_PHRASE = re.compile(r"[a-z0-9é][a-z0-9é'.-]*(?: [a-z0-9é'][a-z0-9é'.-]*)*")
_SYNONYM = re.compile(r"([~!]?)(\^?)(.*)")

Cue = list[list[str]]  # For each token, what may stand there.


class Synonym(NamedTuple):
    text: str
    grade: str
    is_predicative: bool


class Sense(NamedTuple):
    place: str  # File and line.
    kind: str
    heads: list[str]
    synonyms: list[Synonym]
    needs: list[Cue]
    bars: list[Cue]


@dataclass
class Entries:
    senses: list[Sense] = field(default_factory=list)
    frozen: set[str] = field(default_factory=set)
    classes: dict[str, set[str]] = field(default_factory=dict)

    def read(self, name: str, lines: Iterable[str]) -> None:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip() and not line.startswith("#"):
                    self._add(f"{name}:{number}", line.strip())
            except ValueError as error:
                raise ValueError(f"{name}:{number}: {error}") from None

    def _add(self, place: str, line: str) -> None:
        kind, _, rest = line.partition(" ")
        if kind == "frozen":
            self.frozen.update(_phrases(rest))
        elif kind.startswith("@"):
            self.classes.setdefault(kind, set()).update(_phrases(rest.removeprefix("=")))
        elif len(kind) == 1 and kind in KINDS:
            self.senses.append(_sense(place, kind, rest))
        else:
            raise ValueError(f"{kind!r} is no kind of line")


def _phrase(text: str) -> str:
    if not _PHRASE.fullmatch(text):
        raise ValueError(f"{text!r} is no lower-case word or phrase")
    return text


def _phrases(text: str) -> list[str]:
    return [_phrase(part.strip()) for part in text.split(",")]


def _synonym(text: str) -> Synonym:
    grade, predicative, phrase = _SYNONYM.findall(text.strip())[0]
    return Synonym(_phrase(phrase), grade, bool(predicative))


def _cue(text: str) -> Cue:
    cue = [token.split("/") for token in text.split()]
    if not cue or cue == [["_"]] or cue.count(["_"]) > 1 or any("" in token for token in cue):
        raise ValueError(f"{text!r} is no cue")
    return cue


def _sense(place: str, kind: str, text: str) -> Sense:
    pairs, *conditions = text.split(" | ")
    heads, _, synonyms = pairs.partition(" = ")
    cues: dict[str, list[Cue]] = {"if": [], "unless": []}
    for condition in conditions:
        word, _, listed = condition.strip().partition(" ")
        if word not in cues:
            raise ValueError(f"a condition starts with if or unless, not {word!r}")
        cues[word] += map(_cue, listed.split(";"))
    graded = list(map(_synonym, synonyms.split(",")))
    return Sense(place, kind, _phrases(heads), graded, cues["if"], cues["unless"])
