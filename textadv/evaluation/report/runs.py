"""A report's rows, gathered run by run in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from textadv.errors import RowError
from textadv.evaluation.facts import Facts, facts_of
from textadv.evaluation.groups import group_of, warn_of_empty_paths
from textadv.evaluation.report.examples import Example, example_of
from textadv.evaluation.report.glyphs import revealed_edit
from textadv.evaluation.summary import Summary, warn_if_misleading
from textadv.options.recipes import RECIPES
from textadv.signature import settings_of
from textadv.streams.records import RESULT_KEYS, Row, answer_name, error_row, to_json
from textadv.streams.sampling import Reservoir

MOST_EXAMPLES = 400
_BEST_EXAMPLES = 6
_LONGEST_TEXT = 1200
_TRAIN_FIGURES = ("loss", "accuracy", "success_rate", "replaced_rate")


class Run:
    def __init__(self, traits: dict[str, str], seed: int) -> None:
        self.traits = traits  # What may tell it from other runs.
        self.summary = Summary()
        self.examples: Reservoir[Example] = Reservoir(MOST_EXAMPLES, seed)
        self.edit_counts: Counter[int] = Counter()
        self.swaps: Counter[tuple[str, str]] = Counter()
        self.flips: Counter[tuple[str, str]] = Counter()
        self.epochs: list[Row] = []

    @cached_property
    def figures(self) -> Row:
        return self.summary.figures()

    def has(self, key: str) -> bool:
        return key in self.summary.signatures

    def add(self, row: Row, facts: Facts, example: Example | None) -> None:
        self.summary.add(facts)
        if example is None:
            self.epochs.append(row["train"])
        elif example.status != "text":
            self.examples.offer(example)
        if facts.status == "success":
            attack = row["attack"]
            self.edit_counts[len(attack["edits"])] += 1
            self.swaps.update(_swap(edit["old"], str(edit["new"])) for edit in attack["edits"])
            self.flips[answer_name(attack["gold"]), answer_name(attack["after"]["label"])] += 1


class Runs:
    """Without `--by`, a run is the rows that share their signatures and their tags."""

    def __init__(self, by: Sequence[str], seed: int) -> None:
        self._by, self._seed = by, seed
        self._runs: dict[bytes, Run] = {}
        self._groups: list[Row] = []
        self._latest: Run | None = None
        self._early_errors: list[tuple[Row, Facts, Example | None]] = []

    def gather(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Example | None]]:
        for row in rows:
            try:
                facts, example = facts_of(row), _example(row)
                if example:
                    example.is_judged = facts.is_judged
            except RowError as error:
                row = error_row(row, str(error))
                facts, example = facts_of(row), _example(row)
            # An error row has no signature, so without --by it counts with the run around it.
            run = self._latest if facts.is_error and not self._by else self._run_of(row, facts)
            self._early_errors.append((row, facts, example))
            if run is not None:
                self._settle(run)
            yield row, example

    def _settle(self, run: Run) -> None:
        while self._early_errors:
            run.add(*self._early_errors.pop(0))
        self._latest = run

    def _run_of(self, row: Row, facts: Facts) -> Run:
        tags = row["tags"] if isinstance(row.get("tags"), dict) else {}
        key, values = group_of(row, self._by)
        # The judge signs only a run's successes, which must not become a run of their own.
        signed = [facts.signatures.get(result) for result in RESULT_KEYS]
        key = key if self._by else to_json([tags, signed])
        if key not in self._runs:
            traits = {path.removeprefix("tags."): _shown(value) for path, value in values.items()}
            if not self._by:
                traits = {name: _shown(value) for name, value in tags.items()}
                for result in (key for key in RESULT_KEYS if key in facts.signatures):
                    for name, value in _settings(facts.signatures[result]).items():
                        taken = traits.setdefault(name, value) != value
                        traits |= {f"{result} {name}": value} if taken else {}
            self._groups.append(values)
            self._runs[key] = Run(traits, self._seed)
        return self._runs[key]

    def finish(self) -> list[Run]:
        if not self._runs:
            self._settle(self._runs.setdefault(b"", Run({}, self._seed)))
        warn_of_empty_paths(self._by, self._groups)
        warn_if_misleading([run.summary for run in self._runs.values()])
        return list(self._runs.values())


def _settings(signature: str) -> dict[str, str]:
    """A recipe goes by its own name, and not by that of its search."""
    settings = settings_of(signature)
    if recipe := settings.pop("recipe", None):
        is_own = settings.get("method") == RECIPES.get(recipe, {}).get("method")
        settings["method"] = recipe if is_own else f"{recipe} by {settings.get('method')}"
    return settings


def _swap(old: str, new: str) -> tuple[str, str]:
    """In lower case, unless the case is the edit."""
    is_plain = old.lower() != new.lower() and revealed_edit(old, new) == new
    return (old.lower(), new.lower()) if is_plain else (old, revealed_edit(old, new))


def _example(row: Row) -> Example | None:
    if "text" in row or "error" in row:
        return example_of(row, _LONGEST_TEXT)
    figures = [row["train"].get(name) or 0 for name in _TRAIN_FIGURES]
    if not all(isinstance(value, int | float) for value in [row["train"].get("epoch"), *figures]):
        raise RowError("the row's results are damaged (a figure is no number); make them again")
    return None


def _shown(value: object) -> str:
    return value if isinstance(value, str) else "–" if value is None else to_json(value).decode()


def telling_traits(runs: Sequence[Run]) -> list[str]:
    """The first traits that are enough to tell these runs apart, the users' own tags first."""
    names = list(dict.fromkeys(name for run in runs for name in run.traits))
    names.sort(key=lambda name: name in ("model", "start", "textadv"))  # Hashes read worst.
    chosen: list[str] = []

    def kinds(traits: Sequence[str]) -> int:
        return len({tuple(map(run.traits.get, traits)) for run in runs})

    for name in names:
        if kinds([*chosen, name]) > kinds(chosen):
            chosen.append(name)
    return chosen or [name for name in ("method", "model") if name in names] or names[:1]


def names_of(runs: Sequence[Run]) -> list[str]:
    traits = telling_traits(runs)
    return [" · ".join(run.traits.get(t, "–") for t in traits) or "all rows" for run in runs]


def best_examples(runs: Sequence[Run]) -> list[tuple[str, Example]]:
    """A few successes, each with its run's name: the most valid, and then the shortest."""
    attacks, best = [run for run in runs if run.edit_counts], []
    for run, name in zip(attacks, names_of(attacks), strict=True):
        successes = [example for example in run.examples.items() if example.steps]
        successes.sort(key=lambda e: (e.doubt, sum(len(piece.text) for piece in e.pieces)))
        best += [(name, e) for e in successes[: max(1, _BEST_EXAMPLES // len(attacks))]]
    return best
