import dataclasses
import functools

from textadv.options import AttackOptions, InputOptions, ModelOptions, OutputOptions, WorkerOptions


def attack(
    source: InputOptions,
    options: AttackOptions,
    model: ModelOptions,
    output: OutputOptions,
    workers: WorkerOptions,
) -> None:
    """Find the few word swaps that flip the model's answer on each row."""
    from textadv.cli import filtering
    from textadv.cli.inputs import read_input
    from textadv.execution.tasks import Task, build_attacker

    rows = read_input(source)
    filtering.protect_inputs(source, output, model, [options.synonyms, options.evade])
    if workers.cluster:
        named = options.synonyms in ("natural", "wordnet")
        options = dataclasses.replace(
            options,
            synonyms=options.synonyms if named else filtering.absolute(options.synonyms),
            fluency=options.fluency and filtering.absolute(options.fluency),
            evade=options.evade and filtering.absolute(options.evade),
        )
    task = Task(model, functools.partial(build_attacker, options=options, seed=source.seed))
    filtering.run_filter("attack", task, filtering.announce_default(rows, model), output, workers)
