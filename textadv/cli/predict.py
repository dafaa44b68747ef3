from textadv.options import InputOptions, ModelOptions, OutputOptions, WorkerOptions


def predict(
    source: InputOptions, output: OutputOptions, model: ModelOptions, workers: WorkerOptions
) -> None:
    """Classify each row, and its adversarial text if it has one."""
    from textadv.cli import filtering
    from textadv.cli.inputs import read_input
    from textadv.execution.prediction import Predictor
    from textadv.execution.tasks import Task

    rows = read_input(source)
    filtering.protect_inputs(source, output, model, [])
    rows = filtering.announce_default(rows, model)
    filtering.run_filter("predict", Task(model, Predictor), rows, output, workers)
