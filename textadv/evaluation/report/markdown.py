"""The Markdown report: the paper's Table 4 layout, short enough for a pull-request comment."""

import re
from collections.abc import Iterable, Iterator, Sequence

from textadv.evaluation.report.examples import Example
from textadv.evaluation.report.runs import Run, best_examples
from textadv.evaluation.report.tables import summary_tables
from textadv.notes import printable

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&$!]")
# Backslashes do not stop a forge from making mentions, references and links; a word joiner does.
_LINKED = re.compile(r"(@|#|:(?=[/\w])|\bwww)", re.IGNORECASE)


def escaped(text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", printable(re.sub(r"[\t\r\n]+", " ", text)))
    return _LINKED.sub(r"\1&#8288;", text)


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def _example(name: str, example: Example) -> str:
    text = "".join(
        escaped(old) if new is None else f"<del>{escaped(old)}</del> <b>{escaped(new)}</b>"
        for old, new in example.pieces
    )
    columns = ("<br>".join(map(escaped, column)) for column in zip(*example.steps, strict=True))
    return _line([escaped(name), text, escaped(example.verdict), *columns])


def markdown_report(runs: Sequence[Run]) -> Iterator[str]:
    for table in summary_tables(runs):
        yield f"### {table.title}\n\n{_line(map(escaped, table.header))}"
        yield _line(["---"] * table.names + ["--:"] * (len(table.header) - table.names))
        for row in table.rows:
            names, figures = row[: table.names], row[table.names :]
            yield _line([*(escaped(cell.value) for cell in names), *map(str, figures)])
        yield "\n"
    yield "In brackets: 95% intervals.\n"
    if lines := [_example(*named) for named in best_examples(runs)]:
        first = "most valid" if any(run.summary.is_judged for run in runs) else "shortest"
        yield f"\n<details><summary>Examples: the {first} of a sample</summary>\n\n"
        yield _line(["Run", "Text", "Prediction", "Replacements", "Distance", "True class"])
        yield _line(["---"] * 4 + ["--:"] * 2) + "".join(lines) + "\n</details>\n"
    if signatures := [run.figures["signature"] for run in runs if "signature" in run.figures]:
        yield "\n<details><summary>Signatures</summary>\n\n"
        yield "".join(f"    {printable(signature)}\n" for signature in signatures)
        yield "\n</details>\n"
