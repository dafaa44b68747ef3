from textadv.notes import note
from textadv.options import InputOptions, ModelOptions, OutputOptions, WorkerOptions


def predict(
    source: InputOptions, output: OutputOptions, model: ModelOptions, workers: WorkerOptions
) -> None:
    """Classify each row, and its adversarial text if it has one."""
    from textadv.cli import filtering
    from textadv.cli.inputs import read_input
    from textadv.tasks import predict_task

    rows = read_input(source)
    filtering.protect_inputs(source, output, model, [])
    filtering.note_idle_flags(model)
    if model.batch_size is not None:
        note("predict scores each text alone; --batch-size only limits how many rows share a GPU")
    rows = filtering.announce_default(rows, model)
    filtering.run_filter(predict_task(model), rows, output, workers)
