import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from textadv.errors import UsageError
from textadv.notes import note
from textadv.options import InputOptions, OutputOptions

_SAMPLE = 100


def export(source: InputOptions, output: OutputOptions) -> None:
    """Write blind sheets for raters into -o DIR, from --sample (100) successful attacks."""
    from textadv.cli.inputs import read_results
    from textadv.evaluation import survey
    from textadv.evaluation.report.runs import Runs
    from textadv.streams.outputs import output_folder
    from textadv.streams.writer import ErrorTally

    if output.output is None:
        raise UsageError("survey export writes a folder; name it with -o DIR")
    folder = output_folder(output.output)
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(
            f"-o {folder} is not empty, and a lost key voids a survey; give a new folder"
        )
    if source.tag:
        note("no effect of --tag here: the sheets are blind")
    rows = read_results(dataclasses.replace(source, sample=None))
    tally = ErrorTally(output.max_errors)
    checked = tally.watch(row for row, _ in Runs([], source.seed).gather(rows))
    size = _SAMPLE if source.sample is None else source.sample
    survey.export(checked, folder, size, source.seed)
    tally.check()


def score(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The folder that export wrote.")],
    sheets: Annotated[
        list[str], typer.Argument(metavar="SHEET...", help="One file a rater and task.")
    ],
    output: OutputOptions,
) -> None:
    """Score filled sheets: majority labels, mean scores and agreement."""
    from textadv.evaluation.survey import read_key
    from textadv.evaluation.survey_scores import SurveyScores
    from textadv.streams.outputs import refuse_feeding_back, refuse_overwriting
    from textadv.streams.reader import read_rows
    from textadv.streams.writer import ErrorTally, write_rows

    scores, tally = SurveyScores(read_key(Path(folder))), ErrorTally(output.max_errors)
    refuse_overwriting(output.output, [*sheets, f"{folder}/key.json"])
    refuse_feeding_back(sheets)
    if len({Path(sheet).resolve() for sheet in sheets}) < len(sheets):
        raise UsageError("a sheet is given twice, and would count as two raters; give each once")
    columns = InputOptions(input_format="csv", text_field=["item"], label_field="answer")
    for rater, sheet in enumerate(sheets):
        rows = read_rows(dataclasses.replace(columns, files=[sheet]))
        for row in scores.read_sheet(rater, rows):
            tally.see(row)
    table = list(scores.table())
    if not table:
        raise UsageError("the sheets hold no usable answer; fill their column 'answer'")
    write_rows(table, output.output)
    tally.check()
