"""From the options to what a search is made of: a method, sources of edits, checks and a goal."""

import functools
from collections.abc import Callable

from textadv.attacks.aim import METHODS, Aim, choose_method
from textadv.attacks.methods.evasion import evade
from textadv.checks.check import Check
from textadv.checks.own import OwnCheck
from textadv.checks.protected import Protected
from textadv.edits.own import OwnEdits
from textadv.edits.source import Source
from textadv.edits.synonyms import load_synonyms
from textadv.errors import UsageError
from textadv.language.document import Document
from textadv.notes import note
from textadv.options import MIN_VALIDITY, AttackOptions, comma_list
from textadv.resolver import resolve
from textadv.streams.records import Row
from textadv.victims.victim import Victim


def _masked(options: AttackOptions, victim: Victim) -> Source:
    from textadv.edits.masked import MaskedWords

    return MaskedWords(victim.device_name)


_SOURCES: dict[str, Callable[[AttackOptions, Victim], Source]] = {
    "synonyms": lambda options, victim: load_synonyms(options.synonyms, victim.vocabulary),
    "masked": _masked,
}


def _sources(options: AttackOptions, victim: Victim) -> dict[str, Source]:
    """By what the signature calls each."""
    sources: dict[str, Source] = {}
    for spec in options.sources:
        if isinstance(spec, str) and spec in _SOURCES:
            source = _SOURCES[spec](options, victim)
            sources[spec if spec == "synonyms" else source.name] = source
        else:
            own = OwnEdits(resolve(spec, "--edits", _SOURCES))
            # Two lambdas of one file have one name.
            sources[own.name + "'" * sum(name.startswith(own.name) for name in sources)] = own
    return sources


def _lexicon_version(options: AttackOptions) -> str | None:
    if options.synonyms != "natural" or "synonyms" not in options.sources:
        return None
    from textadv.language.lexicon.table import version

    return version()


def _valid(options: AttackOptions) -> tuple[Check | None, float | None]:
    """By default the judge weighs only what claims to keep the meaning, and only if all does."""
    is_natural = options.synonyms == "natural" and set(options.sources) <= {"synonyms", "masked"}
    is_default = options.min_validity is None
    if not (least := is_natural * MIN_VALIDITY if is_default else options.min_validity):
        return None, None
    from textadv.checks.judge.encoder import Encoder
    from textadv.checks.judge.judge import Judge
    from textadv.checks.valid import Valid

    try:
        encoder = Encoder()
    except UsageError as error:
        if not is_default:
            raise UsageError(f"{error}; check the network, or give --min-validity 0") from None
        note(f"{error}; going on with the lexicon's grades alone")
        encoder = None
    return Valid(Judge(encoder), least), least


class Plan:
    def __init__(self, victim: Victim, options: AttackOptions) -> None:
        self._victim, self._options = victim, options
        self.method = choose_method(victim, options, METHODS)
        self.aim = Aim(victim, options)
        own = [OwnCheck(resolve(spec, "--check", ())) for spec in options.check]
        sources = _sources(options, victim)
        self.sources = list(sources.values())
        protected = Protected(words) if (words := comma_list(options.protect)) else None
        fluent, undetected = self._fluent(), self._undetected()
        valid, least = _valid(options)
        self.checks = [check for check in (protected, valid, fluent, *own, undetected) if check]
        # An option that came after the first release is left out at its default.
        self.settings: dict[str, object] = {
            "method": self.method.signed_name,
            "rank_once": options.rank_once,
            "edits": None if list(sources) == ["synonyms"] else ",".join(sources),
            "synonyms": sources["synonyms"].name if "synonyms" in sources else None,
            "lexicon": _lexicon_version(options),
            "fluency": fluent and fluent.name,
            "min_validity": least,
            "judge": valid and valid.name,
            "check": ",".join(check.name for check in own) or None,
            "max_edits": options.max_edits,
            "max_rate": options.max_rate,
            "max_queries": options.max_queries,
            **self.aim.settings,
            "protect": protected and protected.name,
            "evade": undetected and undetected.name,
        }

    def document(self, row: Row) -> Document:
        return Document.of_row(row)

    def _fluent(self) -> Check | None:
        if self._options.fluency is None:
            return None
        from textadv.checks.fluency import Fluent

        return Fluent(self._options.fluency, self._victim.device_name)

    def _undetected(self) -> Check | None:
        """The method then also steers away from the detector."""
        if self._options.evade is None:
            return None
        from textadv.checks.undetected import Undetected
        from textadv.detectors.detector import Calibration, Detector

        check = Undetected(Detector(self._victim, Calibration.load(self._options.evade)))
        run = functools.partial(evade, method=self.method.run, overlooks=check.overlooks)
        self.method = self.method._replace(run=run, only_adds=False)
        return check
