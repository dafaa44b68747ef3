"""The one model loader. It imports torch or transformers only for a model that needs them."""

from pathlib import Path

from textadv.errors import UsageError
from textadv.options import ModelOptions, comma_list
from textadv.resolver import imported, is_reference
from textadv.victims.victim import Victim


def is_function(options: ModelOptions) -> bool:
    return is_reference(options.spec) and not Path(options.spec).exists()


def is_word_model(spec: str) -> bool:
    folder = Path(spec).expanduser()
    return (folder / "vocabulary.json").exists() and not (folder / "config.json").exists()


def load_victim(options: ModelOptions) -> Victim:
    spec = options.spec
    if is_function(options):
        from textadv.victims.external.function import FunctionVictim

        return configured(FunctionVictim(imported(spec, "-m")), options)
    return configured(_load_neural(spec, options), options)


def configured(victim: Victim, options: ModelOptions) -> Victim:
    if victim.device_name == "auto":  # A function places itself, but --fluency's model does not.
        victim.device_name = options.device
    if options.classes is not None:
        victim.classes = victim.classes.renamed(comma_list(options.classes))
        victim.settings["classes"] = victim.classes
    if options.batch_size is not None:
        victim.set_batch_size(options.batch_size)
    return victim


def _load_neural(spec: str, options: ModelOptions) -> Victim:
    folder = Path(spec).expanduser()
    if folder.is_file():
        raise UsageError(f"{spec} is a file; give the model's folder, or FILE.py:NAME")
    is_path = spec.startswith((".", "/", "~")) or spec.count("/") > 1 or spec.endswith(".py")
    if not folder.exists() and (is_path or ("/" in spec and folder.parent.is_dir())):
        raise UsageError(f"no such model folder: {spec}; check the path, or run `textadv train`")

    from textadv.victims import folder as folders
    from textadv.victims.neural import NeuralVictim, choose_device

    device = choose_device(options.device)
    manifest = folders.read_manifest(folder) if (folder / folders.MANIFEST_FILE).exists() else None
    victim: NeuralVictim
    if manifest and manifest.get("arch") != "transformer":
        victim = folders.load_word_victim(folder, manifest)
    elif folder.is_dir() and not (folder / "config.json").exists():
        raise UsageError(
            f"{spec} has neither {folders.MANIFEST_FILE} nor config.json; "
            "give a folder written by `textadv train` or by transformers"
        )
    else:
        from textadv.victims.hub.transformer import load_transformer

        # A hub id is no path: on Windows, Path would turn its slash around.
        name = str(folder) if folder.exists() else spec
        victim = load_transformer(name, options.trust_remote_code)
    victim.place(device, options.dtype)
    return victim
