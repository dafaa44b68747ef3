"""What an attack may do, and what counts as its success."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textadv.errors import UsageError
from textadv.options.recipes import RECIPES
from textadv.options.values import (
    PluginSpec,
    anchored,
    at_least,
    comma_list,
    file_of,
    fraction,
    one_of,
)

MIN_VALIDITY = 0.6
NAMED_SYNONYMS = ("natural", "wordnet", "counter-fitted")
MASKED_KINDS = ("masked", "bert-attack", "bae")
_DEFAULTS = {"synonyms": "natural", "max_edits": 50, "edits": "synonyms"}
_UNSET: Any = None  # Never so once the options are made.


@dataclass(frozen=True)
class AttackOptions:
    """What is not given comes from the recipe, and failing that from `_DEFAULTS`."""

    method: PluginSpec | None = None  # If it stays so, it goes by the victim.
    synonyms: str = _UNSET
    max_edits: int = _UNSET
    max_rate: float | None = None
    max_queries: int | None = None
    min_confidence: float | None = None
    target: str | None = None
    protect: str | Sequence[str] | None = None
    rank_once: bool = False
    fluency: str | None = None
    evade: str | None = None
    edits: PluginSpec | Sequence[PluginSpec] = _UNSET
    check: Sequence[PluginSpec] = ()
    min_validity: float | None = None
    flip: str | None = None
    guide: str | None = None
    recipe: str | None = None
    language: str = "en"
    min_similarity: float | None = None
    max_candidates: int | None = None
    max_nodes: int | None = None

    def __post_init__(self) -> None:
        one_of(self, "recipe", list(RECIPES))
        self._fill_in(RECIPES[self.recipe] if self.recipe else {})
        at_least(self, 0, "max_edits")
        at_least(self, 1, "max_queries", "max_candidates", "max_nodes")
        fraction(self, "max_rate", up_to_one=True)
        fraction(self, "min_confidence")
        for name in ("min_validity", "min_similarity"):
            if getattr(self, name) != 0:
                fraction(self, name)
        if self.rank_once and self.method not in (None, "geometry"):
            raise UsageError("--rank-once belongs to --method geometry; drop one of them")
        if not self.sources:
            raise UsageError("--edits is empty; give a kind such as typos, or FILE.py:NAME")
        if self.synonyms != "natural" and "synonyms" not in self.sources:
            raise UsageError(
                "--synonyms needs synonyms among the --edits; add it, or drop the flag"
            )

    def _fill_in(self, recipe: Mapping[str, Any]) -> None:
        """A flag beside a recipe wins, but a check is added to the recipe's."""
        filled = {**_DEFAULTS, **recipe}
        if self.edits is not None and "synonyms" not in self.sources:
            filled["synonyms"] = _DEFAULTS["synonyms"]
        for name, value in filled.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)
        if added := [name for name in recipe.get("check", ()) if name not in self.check]:
            object.__setattr__(self, "check", (*added, *self.check))

    @property
    def sources(self) -> list[PluginSpec]:
        """What `edits` names, each once."""
        given = [self.edits] if isinstance(self.edits, str) or callable(self.edits) else self.edits
        specs = (comma_list(spec) if isinstance(spec, str) else [spec] for spec in given)
        return list(dict.fromkeys(itertools.chain.from_iterable(specs)))

    @property
    def runs_other_models(self) -> bool:
        """Besides the victim, and on its device."""
        is_masked = any(spec in MASKED_KINDS for spec in self.sources)
        return is_masked or self.fluency is not None or bool(self.min_similarity)

    @property
    def files(self) -> list[str]:
        """Those that it may read."""
        specs = (self.method, self.synonyms, self.evade, self.guide, *self.sources, *self.check)
        return [file_of(spec) for spec in specs if isinstance(spec, str)]

    def anchored(self) -> "AttackOptions":
        def plugin(spec: PluginSpec) -> PluginSpec:
            return anchored(spec) if isinstance(spec, str) and ".py:" in spec else spec

        is_named = self.synonyms in NAMED_SYNONYMS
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
