import functools

from textadv.options import DetectOptions, InputOptions, ModelOptions, OutputOptions, WorkerOptions


def detect(
    source: InputOptions,
    options: DetectOptions,
    model: ModelOptions,
    output: OutputOptions,
    workers: WorkerOptions,
) -> None:
    """Flag adversarial text, and restore its label."""
    from textadv.cli import filtering
    from textadv.cli.inputs import is_waiting_for_terminal, read_input
    from textadv.detectors.detector import Calibration, Detector
    from textadv.execution.tasks import Task
    from textadv.streams.reader import input_paths
    from textadv.streams.writer import refuse_overwriting
    from textadv.training.calibration import prepare_calibration
    from textadv.victims.loader import load_victim

    only_saves = options.save and is_waiting_for_terminal(source)
    rows = iter(()) if only_saves else read_input(source)
    read = [options.freq, options.calibrate, options.detector]
    filtering.protect_inputs(source, output, model, [*read, options.save])
    refuse_overwriting(options.save, [*input_paths(source), *read], "--save")
    victim = None
    if options.detector is not None:
        calibration = Calibration.load(options.detector)
        rows = filtering.announce_default(rows, model)
    else:
        clean = read_input(source.of_other_file(str(options.calibrate)))
        calibrate = prepare_calibration(options, clean, source.seed)
        rows = filtering.announce_default(rows, model)
        victim = load_victim(model)
        calibration = calibrate(victim)
    task = Task(model, functools.partial(Detector, calibration=calibration))
    filtering.run_filter("detect", task, rows, output, workers, victim)
