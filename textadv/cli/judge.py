from textadv.options import JudgeInputOptions, OutputOptions


def judge(source: JudgeInputOptions, output: OutputOptions) -> None:
    """Rate the chance that each adversarial text keeps its meaning and grammar."""
    from textadv.cli.inputs import note_idle_seed, read_input
    from textadv.execution.judging import RowJudge
    from textadv.streams.outputs import refuse_other_format, refuse_overwriting
    from textadv.streams.reader import input_paths
    from textadv.streams.writer import ErrorTally, write_rows

    rows = read_input(source)
    refuse_overwriting(output.output, input_paths(source))
    refuse_other_format(output.output)
    note_idle_seed(source)
    tally = ErrorTally(output.max_errors)
    write_rows(tally.watch(RowJudge().filter(rows)), output.output)
    tally.check()
