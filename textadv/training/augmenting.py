"""`augment`: training rows for the user's own trainer, from attacks or from random edits."""

import functools
import random
from collections import Counter
from collections.abc import Iterable, Iterator

from textadv.checks.judge.judge import Judge, validity
from textadv.edits.catalogue import FAITHFUL, Catalogue
from textadv.errors import RowError
from textadv.evaluation.facts import VALID, validity_of
from textadv.evaluation.threats import threat_of
from textadv.execution.judging import RowJudge
from textadv.language.document import Document
from textadv.language.languages import language_of
from textadv.language.lexicon.reading import Reading
from textadv.language.pool import Pool, State
from textadv.notes import complain, note
from textadv.options import AttackOptions, AugmentOptions, JudgeOptions
from textadv.resources.audited import audited_digests
from textadv.streams.records import Row, adversarial_text, error_row, text_digest
from textadv.streams.writer import ErrorTally

_ANY_LANGUAGE = "typos,lookalikes,spacing"
_ENGLISH = f"synonyms,{_ANY_LANGUAGE},inserts,names"
_MOST_EDITED = 0.3  # Of a copy's words.
_TRIES = 4  # For each copy, since two may come out the same.
_HALVES = ("text_before", "text_after")
_LEAK = (
    "warning: some of these rows were audited. Training on them leaks the test set, "
    "and the next audit will flatter the model; augment the training rows instead"
)
_UNJUDGED = "names"  # Another name changes the meaning, and as a rule not the label.


class RandomCopies:
    """A copy takes one kind of edit, at some of the words that it fits."""

    def __init__(self, options: AugmentOptions, least: float, seed: int) -> None:
        self._language, self._least, self._seed = language_of(options.language), least, seed
        usual = _ENGLISH if self._language.is_english else _ANY_LANGUAGE
        edits = usual if options.edits is None else options.edits
        catalogue = Catalogue(AttackOptions(edits=edits, language=options.language), None, seed)
        if catalogue.english_only and not self._language.is_english:
            note(f"only English is known to {' and '.join(catalogue.english_only)}")
        self._sources = catalogue.sources
        self._judge = Judge(None) if least and self._language.is_english else None

    def __call__(self, row: Row, count: int) -> Iterator[str]:
        document = self._language.split(Document.of_row(row))
        draw, reading = random.Random(f"{self._seed} {document.text!a}"), Reading(document)

        @functools.cache
        def pool_of(source: int) -> Pool:
            pool = Pool(document)
            if safest := next(self._sources[source].tiers(document, len(document.spans)), None):
                pool.add(safest)
            return pool

        made = {document.text}
        for _ in range(_TRIES * count):
            kinds = draw.sample(range(len(self._sources)), len(self._sources))
            if len(made) > count or (pool := next(filter(len, map(pool_of, kinds)), None)) is None:
                return
            if (text := pool.edited(self._drawn(pool, reading, draw)).text) not in made:
                made.add(text)
                yield text

    def _drawn(self, pool: Pool, reading: Reading, draw: random.Random) -> State:
        by_site: dict[int, list[int]] = {}
        for id_, first in enumerate(pool.firsts.tolist()):
            by_site.setdefault(first, []).append(id_)
        wanted = draw.randint(1, max(1, round(_MOST_EDITED * sum(pool.document.editable))))
        state: State = ()
        chances: dict[int, float] = {}
        for ids in draw.sample(list(by_site.values()), min(wanted, len(by_site))):
            edit = pool.edit(id_ := draw.choice(ids))
            is_judged = self._judge and reading.is_english and edit.kind in FAITHFUL
            chances[id_] = self._judge.chance(reading, edit) if self._judge and is_judged else 1
            more = pool.after(state, id_)
            if validity(pool.edits(more), [chances[made] for made in more]) >= self._least:
                state = more
        return state


class Augmenter:
    def __init__(self, options: AugmentOptions, seed: int) -> None:
        self._options, self._seed = options, seed
        self._least = VALID if options.min_validity is None else options.min_validity
        self._audited, self._counts = audited_digests(), Counter[str]()
        self._written: set[bytes | None] = set()
        if options.edits is not None:  # A wrong name is refused before any row is read.
            _ = self._copies

    @functools.cached_property
    def _copies(self) -> RandomCopies:
        return RandomCopies(self._options, self._least, self._seed)

    @functools.cached_property
    def _judge(self) -> RowJudge:
        return RowJudge(JudgeOptions(language=self._options.language))

    def filter(self, rows: Iterable[Row], tally: ErrorTally) -> Iterator[Row]:
        """Error rows go to `tally` alone: a trainer could not read them."""
        for row in rows:
            try:
                if "error" not in row:
                    yield from self._training_rows(row)
            except RowError as error:
                row = error_row(row, str(error))
            self._counts["errors"] += "error" in tally.see(row)
        self._say_what_was_done()

    def _training_rows(self, row: Row) -> Iterator[Row]:
        self._counts["attack" if "attack" in row else "plain"] += 1
        is_audited = threat_of(row) is not None or text_digest(row) in self._audited
        if is_audited and not self._counts["audited"]:
            complain(_LEAK)  # Even under -q.
        self._counts["audited"] += is_audited
        label, halves = row["label"], {k: row[k] for k in _HALVES if row.get(k) is not None}
        if "attack" in row:
            texts = self._valid_attack(row)
            label = row["attack"].get("gold") if label is None else label
        else:
            texts = self._copies(row, self._options.copies or 1)
        for text in texts:
            made = {"text": text, "label": label, "source_id": row["id"], **halves}
            if "attack" in row:  # Several attacks may have found it.
                if (digest := text_digest(made)) in self._written:
                    continue
                self._written.add(digest)
            self._counts.update(written=1, unlabelled=int(row["label"] is None))
            yield made

    def _valid_attack(self, row: Row) -> Iterator[str]:
        if (text := adversarial_text(row)) is None:
            return
        try:
            kinds, rating = (
                {e.get("kind") for e in row["attack"].get("edits", ())},
                validity_of(row),
            )
        except (AttributeError, TypeError, ValueError):
            raise RowError("the row's results are damaged; make them again") from None
        if rating is None and self._least and kinds != {_UNJUDGED}:
            rating = validity_of(self._judge(row))
        if rating is None or rating >= self._least:
            yield text
        else:
            self._counts["invalid"] += 1

    def _say_what_was_done(self) -> None:
        counts, options = self._counts, self._options
        read = counts["attack"] + counts["plain"]
        left_out = {"invalid": "that may change the meaning", "errors": "error rows"}
        parts = [f"{counts[key]:,} {what}" for key, what in left_out.items() if counts[key]]
        rest = f"; left out {' and '.join(parts)}" if parts else ""
        note(f"made {counts['written']:,} training rows from {read:,}{rest}")
        if counts["audited"]:
            note(f"{counts['audited']:,} of the {read:,} rows were audited")
        if counts["unlabelled"]:
            note("some rows have no label: an attack's gets the model's answer, and a copy none")
        if read and not counts["plain"] and (options.copies or options.edits is not None):
            note("no effect of --copies or --edits here: attack rows give their own texts")
