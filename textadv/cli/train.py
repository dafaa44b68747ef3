from collections.abc import Iterator
from pathlib import Path

from textadv.errors import UsageError
from textadv.notes import note
from textadv.options import AttackOptions, InputOptions, ModelOptions, OutputOptions, TrainOptions


def train(
    source: InputOptions,
    output: OutputOptions,
    options: TrainOptions,
    model: ModelOptions,
    attack: AttackOptions,
) -> None:
    """Train a victim into the folder -o DIR, and write one row an epoch."""
    from textadv.cli.inputs import read_input
    from textadv.streams.fields import Fields
    from textadv.streams.outputs import output_folder
    from textadv.streams.records import Row
    from textadv.streams.writer import ErrorTally, write_rows

    folder = output.output
    if folder is None:
        raise UsageError("train writes a model folder; name it with -o DIR")
    if any(start and Path(start).resolve() == Path(folder).resolve() for start in _starts(options)):
        raise UsageError(f"-o {folder} would overwrite the model to start from; give a new folder")
    if attack != AttackOptions() and not options.adversarial:
        raise UsageError("attack's options apply only with --adversarial; add it, or drop them")
    rows, valid = read_input(source), None
    if options.valid is not None:
        valid = read_input(source.of_other_file(options.valid))

    from textadv.cli.filtering import rows_alone
    from textadv.training.corpus import usable, without_unlabelled
    from textadv.training.trainer import Trainer
    from textadv.victims.folder import check_replaceable
    from textadv.victims.loader import is_word_model

    check_replaceable(output_folder(folder))
    is_of_words = options.arch in ("cnn", "lstm") or is_word_model(options.from_model or "")
    if model.trust_remote_code and is_of_words:
        note("no effect of --trust-remote-code on a CNN or LSTM, which has no code")
    trainer = Trainer(options, model, attack, folder, source.seed, output.resume)
    tally = ErrorTally(output.max_errors)

    def labelled(rows: Iterator[Row]) -> list[Row]:
        if any(pair.strip().endswith("=") for pair in (source.label_map or "").split(",")):
            rows = without_unlabelled(rows)
        checked = tally.watch(usable(rows, trainer.known_classes))
        return [row for row in checked if "error" not in row]

    log = trainer.train(labelled(rows), None if valid is None else labelled(valid))
    with rows_alone():
        write_rows(map(Fields(source).tagged, log), None)
    tally.check()


def _starts(options: TrainOptions) -> list[str | None]:
    return [options.from_model, None if options.arch in ("cnn", "lstm") else options.arch]
