"""What an attack may do, and what counts as its success."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from textadv.errors import UsageError
from textadv.options.values import (
    PluginSpec,
    anchored,
    at_least,
    comma_list,
    file_of,
    fraction,
)

MIN_VALIDITY = 0.6


@dataclass(frozen=True)
class AttackOptions:
    method: PluginSpec | None = None  # Then it goes by the victim.
    synonyms: str = "natural"
    max_edits: int = 50
    max_rate: float | None = None
    max_queries: int | None = None
    min_confidence: float | None = None
    target: str | None = None
    protect: str | Sequence[str] | None = None
    rank_once: bool = False
    fluency: str | None = None
    evade: str | None = None
    edits: PluginSpec | Sequence[PluginSpec] = "synonyms"
    check: Sequence[PluginSpec] = ()
    min_validity: float | None = None
    flip: str | None = None
    guide: str | None = None

    def __post_init__(self) -> None:
        at_least(self, 0, "max_edits")
        at_least(self, 1, "max_queries")
        fraction(self, "max_rate", up_to_one=True)
        fraction(self, "min_confidence")
        if self.min_validity != 0:
            fraction(self, "min_validity")
        if self.rank_once and self.method not in (None, "geometry"):
            raise UsageError("--rank-once belongs to --method geometry; drop one of them")
        if not self.sources:
            raise UsageError("--edits is empty; give synonyms, masked or FILE.py:NAME")
        if self.synonyms != "natural" and "synonyms" not in self.sources:
            raise UsageError(
                "--synonyms needs synonyms among the --edits; add it, or drop the flag"
            )

    @property
    def sources(self) -> list[PluginSpec]:
        """What `edits` names, each once."""
        given = [self.edits] if isinstance(self.edits, str) or callable(self.edits) else self.edits
        specs = (comma_list(spec) if isinstance(spec, str) else [spec] for spec in given)
        return list(dict.fromkeys(itertools.chain.from_iterable(specs)))

    @property
    def files(self) -> list[str]:
        """Those that it may read."""
        specs = (self.method, self.synonyms, self.evade, self.guide, *self.sources, *self.check)
        return [file_of(spec) for spec in specs if isinstance(spec, str)]

    def anchored(self) -> "AttackOptions":
        def plugin(spec: PluginSpec) -> PluginSpec:
            return anchored(spec) if isinstance(spec, str) and ".py:" in spec else spec

        is_named = self.synonyms in ("natural", "wordnet")
        return replace(
            self,
            method=self.method and plugin(self.method),
            synonyms=self.synonyms if is_named else anchored(self.synonyms),
            fluency=self.fluency and anchored(self.fluency),
            evade=self.evade and anchored(self.evade),
            guide=self.guide and anchored(self.guide),
            edits=list(map(plugin, self.sources)),
            check=list(map(plugin, self.check)),
        )
