"""An attack proposes and the runner judges: no method can report a false success."""

import functools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from textadv.attacks.evasion import evade
from textadv.attacks.goals import Goal, Watcher
from textadv.attacks.methods.deepfool import distances
from textadv.attacks.methods.geometry import geometry
from textadv.attacks.methods.pwws import pwws
from textadv.attacks.methods.steepest import steepest
from textadv.attacks.search import ContextFilter, OutOfQueriesError, Search
from textadv.edits.synonyms import Words, load_synonyms
from textadv.errors import RowError, UsageError
from textadv.language.document import Document, Swaps
from textadv.language.words import fold
from textadv.options import AttackOptions, comma_list
from textadv.signature import fingerprint, signature
from textadv.streams.records import Row, six_decimals
from textadv.victims.scores import Floats, Scores, probabilities
from textadv.victims.victim import Probe, Victim

_STALE_KEYS = ("attack", "detect", "predict")


class Attacker:
    key = "attack"

    def __init__(
        self,
        victim: Victim,
        options: AttackOptions,
        seed: int = 0,
        watcher: Watcher | None = None,
    ) -> None:
        self.victim, self._options, self._watcher = victim, options, watcher
        methods: dict[str, Callable[[Search], None]] = {
            "geometry": functools.partial(geometry, rank_once=options.rank_once),
            "steepest": steepest,
            "pwws": pwws,
        }
        self._method = methods[options.method]
        self._target = None if options.target is None else self._class_of(options.target)
        self._protected = frozenset(map(fold, comma_list(options.protect)))
        self._synonyms = load_synonyms(options.synonyms, victim.vocabulary)
        self._fits: ContextFilter | None = None
        fluency = None
        if options.fluency is not None:
            from textadv.checks.fluency import FluencyFilter

            self._fits = masked = FluencyFilter(options.fluency, victim.device_name)
            fluency = masked.name
        protected = ",".join(sorted(self._protected))
        self.settings: dict[str, object] = {
            "method": options.method,
            "rank_once": options.rank_once,
            "synonyms": self._synonyms.name,
            "fluency": fluency,
            "max_edits": options.max_edits,
            "max_rate": options.max_rate,
            "max_queries": options.max_queries,
            "min_confidence": options.min_confidence,
            "target": None if self._target is None else victim.classes[self._target],
            "protect": fingerprint(protected.encode())
            if len(protected) > 40
            else protected or None,
            "evade": watcher and watcher.name,
        }
        self.signature = signature(model=victim.name, **victim.settings, **self.settings, seed=seed)

    def _class_of(self, target: str) -> int:
        try:
            return self.victim.classes.index(target)
        except (RowError, UsageError):
            names = ", ".join(self.victim.classes.names)
            raise UsageError(f"unknown --target {target!r}; use one of {names}") from None

    def __call__(self, row: Row) -> Row:
        classes = self.victim.classes
        labelled = None if row.get("label") is None else classes.index(row["label"])
        document = Document.of_row(row, self._synonyms.agrees)
        probe = self.victim.probe(document)
        predicted = int(probe.current.logits.argmax())
        gold = predicted if labelled is None else labelled
        result: Row = {
            "status": "skipped",
            "reason": "misclassified" if predicted != gold else "already-target",
            "method": self._options.method,
            "model": self.victim.name,
            "gold": classes[gold],
            "text": None,
            "before": self._verdict(probe.current, gold),
            "after": None,
            "edits": [],
        }
        if predicted == gold != self._target:
            result |= self._attack(probe, gold)
        result |= {
            "words": probe.length,
            "queries": probe.queries,
            "truncated": probe.length < len(document.spans),
            "signature": self.signature,
        }
        return {**{k: v for k, v in row.items() if k not in _STALE_KEYS}, self.key: result}

    def _candidates(self, probe: Probe) -> Iterator[dict[int, Words]]:
        """Tier by tier, leaving out a tier that adds nothing."""
        document, protected = probe.document, self._protected
        words, editable = document.words, document.editable
        positions = [p for p in range(probe.length) if editable[p] and words[p] not in protected]
        last: dict[int, Words] = {}
        for tier in self._synonyms.tiers(document, positions):
            offered = dict(zip(positions, tier, strict=True))
            for p in document.after_article & offered.keys():
                if words[p - 1] in protected:
                    offered[p] = tuple(w for w in offered[p] if not document.new_article(p, w))
            if (offered := {p: synonyms for p, synonyms in offered.items() if synonyms}) != last:
                yield (last := offered)

    def _attack(self, probe: Probe, gold: int) -> Row:
        options = self._options
        limit, limit_name = options.max_edits, "max-edits"
        if options.max_rate is not None:
            # As a fraction, because 0.29 * 100 is 28.999... in binary.
            by_rate = math.floor(Fraction(str(options.max_rate)) * probe.length)
            limit, limit_name = min((limit, limit_name), (by_rate, "max-rate"))
        goal = Goal(gold, len(self.victim.classes), self._target, options.min_confidence)
        search = Search(self.victim, probe, goal, self._fits, limit, options.max_queries)
        out_of_queries = False
        swaps: Swaps | None = None
        try:
            for candidates in self._candidates(probe):
                search.start(candidates)
                if self._watcher is None:
                    self._method(search)
                    swaps = search.best
                else:
                    swaps = evade(search, self._method, self._watcher)
                if swaps:
                    break
        except OutOfQueriesError:
            out_of_queries, swaps = True, None if self._watcher else search.best
        if swaps:
            return self._confirm(search, swaps)
        if out_of_queries:
            return {"status": "undecided", "reason": "max-queries"}
        if search.has_flipped:
            is_plain = goal.is_any_flip and not self._watcher
            return {"status": "undecided", "reason": "unconfirmed" if is_plain else "goal-unmet"}
        if not any(search.candidates.values()):
            return {"status": "failed", "reason": "no-candidates"}
        return {"status": "failed", "reason": limit_name if search.hit_edit_limit else "exhausted"}

    def _confirm(self, search: Search, swaps: Swaps) -> Row:
        """A fresh, plain call on the final string decides."""
        document, gold = search.document, search.goal.gold
        adversarial = document.edited(swaps)
        final = self.victim.score([adversarial])
        suspicion, queries = self._watcher.suspicion(adversarial) if self._watcher else (0.0, 0)
        search.charge(1 + queries)
        if search.goal.margin(final.logits[0]) >= 0 or suspicion > 0:
            return {"status": "undecided", "reason": "unconfirmed"}
        edits = []
        path = Scores.joined([*search.path(swaps), final])
        steps = zip(probabilities(path.logits)[:, gold], self._distances(path, gold), strict=True)
        for (position, word), (gold_prob, distance) in zip(swaps.items(), steps, strict=True):
            edit = document.edit_record(position, word)
            edit["gold_prob"], edit["distance"] = six_decimals(gold_prob), six_decimals(distance)
            if article := document.new_article(position, word):
                edit["agreement"] = [document.edit_record(position - 1, article)]
            edits.append(edit)
        return {
            "status": "success",
            "reason": None,
            "text": adversarial.text,
            "after": self._verdict(final, gold),
            "edits": edits,
        }

    def _distances(self, scores: Scores, gold: int) -> Floats:
        nearest: Floats = distances(self.victim.head, scores.vectors, gold).min(1)
        return nearest

    def _verdict(self, scores: Scores, gold: int) -> Row:
        probs = probabilities(scores.logits[0])
        return {
            "label": self.victim.classes[int(probs.argmax())],
            "prob": six_decimals(probs.max()),
            "distance": six_decimals(self._distances(scores, gold)[0]),
        }
