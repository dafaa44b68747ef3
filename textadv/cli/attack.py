from textadv.options import AttackOptions, InputOptions, ModelOptions, OutputOptions, WorkerOptions


def attack(
    source: InputOptions,
    options: AttackOptions,
    model: ModelOptions,
    output: OutputOptions,
    workers: WorkerOptions,
) -> None:
    """Find the few edits that flip the model's answer on each row."""
    from textadv.cli import filtering
    from textadv.cli.inputs import read_input
    from textadv.tasks import attack_task

    rows = read_input(source)
    filtering.protect_inputs(source, output, model, options.files)
    filtering.note_idle_flags(model, options.runs_other_models)
    task = attack_task(model, options.anchored() if workers.cluster else options, source.seed)
    filtering.run_filter(task, filtering.announce_default(rows, model), output, workers)
