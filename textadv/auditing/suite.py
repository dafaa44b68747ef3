"""The threats, each as options of `attack`, fitted to what the victim gives."""

from typing import Any, NamedTuple

from textadv.attacks.runner import Attacker
from textadv.evaluation.threats import DISGUISED_WORDS, NAMES_OR_FILLERS, THREATS
from textadv.language.languages import language_of
from textadv.options import AttackOptions, AuditOptions
from textadv.signature import fingerprint, signature
from textadv.streams.records import Row
from textadv.victims.victim import Victim


class Effort(NamedTuple):
    rows: float  # Times the standard.
    queries: int  # For one threat to one row, where there are no scores to steer by.


EFFORTS = {"quick": Effort(0.25, 150), "standard": Effort(1, 400), "thorough": Effort(5, 2000)}
_SUITE = 1  # Raised when a threat changes, so that a baseline from before is seen to differ.
_LEAST_ROWS, _MOST_ROWS = 50, 400
_EDITS: dict[str, dict[str, Any]] = {
    "noise": {"edits": "noise", "method": "random"},
    "filler": {"edits": "inserts", "max_edits": NAMES_OR_FILLERS},
    "names": {"edits": "names", "max_edits": NAMES_OR_FILLERS},
    "rewording": {"edits": "synonyms"},
    "disguise": {"edits": "typos,lookalikes,spacing", "max_edits": DISGUISED_WORDS},
}


def rows_for(victim: Victim, effort: str, mean_words: float) -> int:
    """By the kind of victim and the texts' length, never by the clock, so that audits repeat."""
    rows = victim.audited_words / max(1, mean_words)
    return round(EFFORTS[effort].rows * min(_MOST_ROWS, max(_LEAST_ROWS, rows)))


def most_rows(effort: str) -> int:
    return round(EFFORTS[effort].rows * _MOST_ROWS)


def threats_in(language: str) -> list[str]:
    """From the cheapest to the dearest."""
    is_english = language_of(language).is_english
    return [name for name in _EDITS if is_english or not THREATS[name].needs_english]


def _method(victim: Victim, threat: str) -> str:
    if threat != "disguise":
        can_prove = victim.has_bounds and victim.settings.get("dtype") is None
        return "exact" if can_prove else "steepest"
    # With no gradient to choose among a hundred spellings a word, choose the words first.
    return "by-deleting" if victim.is_opaque else "steepest"


class Suite:
    """Each row says which threat it is to face."""

    def __init__(self, victim: Victim, options: AuditOptions, seed: int) -> None:
        self.victim, self._options, self._seed = victim, options, seed
        self._attackers: dict[tuple[str, bool], Attacker] = {}
        attacks = (
            self._attacker(threat, victim.is_hard).signature.replace(victim.name, "").encode()
            for threat in threats_in(options.language)
        )
        self.signature = self.former_signature = signature(
            model=victim.name,
            **victim.settings,
            suite=_SUITE,
            effort=options.effort,
            language=None if language_of(options.language).is_english else options.language,
            attacks=fingerprint(*attacks),
            seed=seed,
        )

    def _attacker(self, threat: str, by_labels: bool) -> Attacker:
        if (key := (threat, by_labels)) not in self._attackers:
            queries = EFFORTS[self._options.effort].queries
            search = {"method": _method(self.victim, threat)}
            settings = {"method": "hard-label", "max_queries": queries} if by_labels else search
            options = AttackOptions(language=self._options.language, **settings | _EDITS[threat])
            self._attackers[key] = Attacker(self.victim, options, self._seed, may_be_flat=True)
        return self._attackers[key]

    def __call__(self, row: Row) -> Row:
        threat, victim = row["audit"]["threat"], self.victim
        done = self._attacker(threat, victim.is_hard)(row)
        if done["attack"]["reason"] == "no-signal" and not (victim.is_hard or victim.is_random):
            done = self._attacker(threat, by_labels=True)(row)  # Such as a forest's votes.
        return {**done, "audit": row["audit"]}
