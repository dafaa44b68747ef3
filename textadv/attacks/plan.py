"""From the options to what an attack is made of: a method, edits, checks, limits and a goal."""

import functools
import itertools
from collections.abc import Iterator, Mapping

from textadv.attacks.candidates import Candidates
from textadv.attacks.method import choose_method, query_limit
from textadv.attacks.methods.evasion import evade
from textadv.attacks.objectives import GoalSettings
from textadv.checks.check import Check
from textadv.checks.own import OwnCheck
from textadv.checks.protected import Protected
from textadv.checks.quotas import Quotas
from textadv.checks.words import SamePartOfSpeech, StopWords
from textadv.edits.registry import Edits, kinds_of
from textadv.errors import UsageError
from textadv.io.records import Row
from textadv.notes import note, note_once
from textadv.options import AUTO, MIN_VALIDITY, AttackOptions, PluginSpec, comma_list
from textadv.options.attack import MAX_EDITS, recipes
from textadv.resolver import resolve
from textadv.text.document import Document
from textadv.text.languages import language_of, looks_foreign
from textadv.text.pool import Pool, Proposals
from textadv.victims.victim import Victim

CHECKS = {"stop-words": StopWords, "part-of-speech": SamePartOfSpeech}
_ANY_LANGUAGE = "try --edits typos,lookalikes,spacing or masked"


class Plan:
    def __init__(
        self,
        victim: Victim,
        options: AttackOptions,
        seed: int = 0,
        effort: str | None = None,
        is_training: bool = False,
    ) -> None:
        """An audit gives its `effort`. It then goes on with no check missing."""
        self.victim, self.options, self.seed, self._effort = victim, options, seed, effort
        self.is_thorough = effort == "thorough"
        self._language = language_of(options.language)
        self._kinds = kinds = kinds_of(options)  # A wrong name fails before any model is loaded.
        for reason in filter(None, (kind.lacks(options) for kind in kinds)):
            raise UsageError(reason)
        self.method = choose_method(victim, options, all(kind.is_provable for kind in kinds))
        self.goal = GoalSettings.of(victim, options)
        named = list(map(self._check, options.check))
        edits = Edits(options, victim, seed, kinds, is_training)
        self.sources, self.transforms = edits.sources, edits.transforms
        self._english_only = [kind.name for kind in kinds if kind.is_english_only]
        if "part-of-speech" in options.check:
            self._english_only.append("part-of-speech")
        self._note_idle_options()
        protected = Protected(words) if (words := comma_list(options.protect)) else None
        quotas = Quotas(options.max_edits) if isinstance(options.max_edits, Mapping) else None
        fluent, similar, undetected = self._fluent(), self._similar(), self._undetected()
        valid, least = self._valid()
        checks = (protected, quotas, valid, fluent, *named, similar, undetected)
        self.checks = [check for check in checks if check]
        # The default judge has no say in a transform, whose validity lies in how it is made.
        is_judged = options.min_validity is not None
        self.transform_checks = [c for c in self.checks if c is not valid or is_judged]
        self.max_edits = self._max_edits()
        self.max_queries = options.max_queries or query_limit(victim, self.method, effort)
        self.method_name = self.method.name if self.sources else "transforms"
        self.settings: dict[str, object] = {
            "recipe": options.recipe,
            "method": (self.sources and self.method.signed_name) or self.method_name,
            "rank_once": options.rank_once,
            "guide": self.method.guide,
            "language": self._language.code,
            **edits.settings,
            "max_candidates": options.max_candidates if self._takes_max_candidates else None,
            "fluency": fluent and fluent.name,
            "min_validity": least,
            "judge": valid and valid.name,
            "min_similarity": options.min_similarity or None,
            "encoder": similar and similar.name,
            "check": ",".join(check.name for check in named) or None,
            "max_edits": quotas.name if quotas else self.max_edits,
            "max_rate": options.max_rate,
            "max_queries": self.max_queries if self.sources else options.max_queries,
            "max_nodes": options.max_nodes,
            "min_confidence": options.min_confidence,
            "target": None if self.goal.target is None else victim.classes[self.goal.target],
            "flip": None if options.flip is None else victim.classes[self.goal.flip or 0],
            "protect": protected and protected.name,
            "evade": undetected and undetected.name,
        }

    def document(self, row: Row) -> Document:
        document = Document.of_row(row)
        if self._english_only and self._language.is_english and looks_foreign(document):
            note_once(
                f"some text is not English, and {self._warning()}, so a failure there means "
                f"little; give --language CODE, and {_ANY_LANGUAGE}"
            )
        # A word model has learnt its own splitting.
        return document if self.victim.vocabulary else self._language.split(document)

    def tiers(self, document: Document, length: int, at_once: bool) -> Iterator[list[Proposals]]:
        """The sources' proposals, from the safest to the widest."""
        tiers = itertools.zip_longest(*(s.tiers(document, length) for s in self.sources))
        found = (list(filter(None, tier)) for tier in tiers)
        return filter(None, [list(itertools.chain(*found))]) if at_once else found

    def candidates(self, row: Row) -> Candidates:
        """All that a word search on this row could choose from."""
        candidates = Candidates(Pool(document := self.document(row)), self.checks)
        for tier in self.tiers(document, self.victim.visible_words(document), at_once=True):
            candidates.widen(tier)
        return candidates

    def _max_edits(self) -> int | None:
        """The word search's limit for all kinds together. None leaves it to the kinds."""
        given, kinds = self.options.max_edits, [k for k in self._kinds if not k.is_transform]
        if isinstance(given, int):
            return given
        limited = {name for group in given or () for name in comma_list(group)}
        others = [kind for kind in kinds if kind.name not in limited]
        if all(kind.limits_itself for kind in others):
            return sum(given.values()) if given and not others else None
        return MAX_EDITS + sum((given or {}).values())

    @property
    def _takes_max_candidates(self) -> bool:
        return self.method.name == "charmer" or any(k.takes_max_candidates for k in self._kinds)

    def _note_idle_options(self) -> None:
        options = self.options
        if self._english_only and not self._language.is_english:
            note(f"{self._warning()}, and --language is {self._language.code}; {_ANY_LANGUAGE}")
        of_recipe = recipes().get(options.recipe or "", {}).get("max_candidates")
        if options.max_candidates not in (None, of_recipe) and not self._takes_max_candidates:
            note("no effect of --max-candidates here; it limits lists, masked models and charmer")
        if not self.sources and (options.method not in (None, AUTO) or options.rank_once):
            note(f"no effect of --method on {self._kinds[0].name}, which has a search of its own")

    def _warning(self) -> str:
        return f"only English is known to {' and '.join(self._english_only)}"

    def _check(self, spec: PluginSpec) -> Check:
        if isinstance(spec, str) and spec in CHECKS:
            return CHECKS[spec](self._language)
        return OwnCheck(resolve(spec, "--check", CHECKS))

    def _valid(self) -> tuple[Check | None, float | None]:
        """By default the judge rates the kinds that it was made for, whatever else is there."""
        least, kinds = self.options.min_validity, self._kinds
        if is_default := least is None:
            least = MIN_VALIDITY if any(kind.validity == "judged" for kind in kinds) else None
            if all(kind.validity == "judged" for kind in kinds):
                least = max(kind.least_validity for kind in kinds)
            kinds = [kind for kind in kinds if kind.validity != "unjudged"]
        if not least:
            return None, None
        if not self._language.is_english:
            if not is_default:
                raise UsageError(
                    "--min-validity: the judge reads only English; use --min-similarity"
                )
            if any(kind.runs_a_model for kind in kinds):
                note("no judge reads this language, so read the examples")
            return None, None
        from textadv.checks.judge.encoder import Encoder
        from textadv.checks.judge.judge import Judge
        from textadv.checks.valid import Valid

        try:
            encoder = Encoder()
        except UsageError as error:
            if self._effort:
                raise UsageError(f"{error}; check the network, or pick other --threats") from None
            if not is_default:
                raise UsageError(f"{error}; check the network, or give --min-validity 0") from None
            note(f"{error}; going on with the lexicon's grades alone")
            encoder = None
        return Valid(Judge(encoder), least, {kind.name for kind in kinds}), least

    def _similar(self) -> Check | None:
        if not (least := self.options.min_similarity):
            return None
        from textadv.checks.similar import Similar

        return Similar(self._language, least)

    def _fluent(self) -> Check | None:
        if self.options.fluency is None:
            return None
        from textadv.checks.fluency import Fluent

        return Fluent(self.options.fluency, self.victim.device_name)

    def _undetected(self) -> Check | None:
        """The method then also steers away from the detector."""
        if self.options.evade is None:
            return None
        from textadv.checks.undetected import Undetected
        from textadv.defences.detectors.detector import Calibration, Detector

        check = Undetected(Detector(self.victim, Calibration.load(self.options.evade)))
        run = functools.partial(evade, method=self.method.run, overlooks=check.overlooks)
        self.method = self.method._replace(run=run, only_adds=False)
        return check
