from collections import defaultdict
from typing import Annotated

import typer

from textadv.cli.flags import By
from textadv.errors import GateError
from textadv.options import InputOptions, OutputOptions

Require = Annotated[
    list[str] | None,
    typer.Option(metavar="METRIC>=VALUE", help="Exit 3 unless this holds in the worst case."),
]
BaselineFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="Compare with this run, row by row.")
]


def stats(
    source: InputOptions,
    output: OutputOptions,
    by: By = None,
    require: Require = None,
    baseline: BaselineFile = None,
) -> None:
    """Figures with 95% intervals, as one JSON object a group."""
    from textadv.cli.inputs import read_input
    from textadv.evaluation.baseline import Baseline, Comparison
    from textadv.evaluation.facts import is_train_row
    from textadv.evaluation.gates import Gate
    from textadv.evaluation.groups import group_of, warn_of_empty_paths
    from textadv.evaluation.summary import Summary, warn_if_misleading, with_facts
    from textadv.streams.reader import input_paths
    from textadv.streams.records import Row, to_json
    from textadv.streams.writer import ErrorTally, refuse_overwriting, write_rows

    gates, paths = list(map(Gate.parse, require or ())), by or []
    rows = read_input(source, textless=is_train_row)
    refuse_overwriting(output.output, [*input_paths(source), baseline])
    tally = ErrorTally(output.max_errors)
    earlier = Baseline(
        with_facts(tally.watch(read_input(source.of_other_file(baseline))) if baseline else ())
    )
    groups: dict[bytes, Row] = {}
    summaries: dict[bytes, Summary] = defaultdict(Summary)
    comparisons: dict[bytes, Comparison] = defaultdict(lambda: Comparison(earlier))
    for row, facts in with_facts(rows):
        tally.see(row)
        key, values = group_of(row, paths)
        groups.setdefault(key, values)
        summaries[key].add(facts)
        if baseline:
            comparisons[key].add(row, facts)
    warn_of_empty_paths(paths, list(groups.values()))
    warn_if_misleading(summaries.values())

    results, failures = [], []
    for key, values in (groups or dict([group_of({}, paths)])).items():
        figures = ({"by": values} if paths else {}) | summaries[key].figures()
        figures |= {"baseline": comparisons[key].figures()} if baseline else {}
        results.append(figures)
        where = f" for {to_json(values).decode()}" if paths else ""
        failures += [
            why + where for gate in gates if (why := gate.failure(summaries[key], figures))
        ]
    write_rows(results, output.output)
    if failures:
        raise GateError("; ".join(failures))
    tally.check()
