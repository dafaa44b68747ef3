"""The model folder that `train` writes: safetensors and JSON under a versioned manifest."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file

from textadv.errors import UsageError, one_line
from textadv.resources.files import atomic_folder, read_versioned
from textadv.victims.classes import ClassNames
from textadv.victims.neural import NeuralVictim
from textadv.victims.words.cnn import CnnVictim
from textadv.victims.words.lstm import LstmVictim
from textadv.victims.words.model import VOCABULARY_FILE, WEIGHTS_FILE, WordVictim

MANIFEST_FILE = "textadv.json"
_KIND, _VERSION = "textadv model", 1
_FIX = "copy the model folder again, or train it again"
_WORD_VICTIMS: dict[str, type[WordVictim]] = {"cnn": CnnVictim, "lstm": LstmVictim}
_DAMAGE = OSError, SafetensorError, LookupError, TypeError, ValueError, OverflowError, RuntimeError


def word_victim_type(arch: str) -> type[WordVictim]:
    return _WORD_VICTIMS[arch]


def read_manifest(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / MANIFEST_FILE, _KIND, _VERSION, _FIX)


def check_replaceable(folder: Path) -> None:
    """Only a model folder of ours, with nothing else in it, may be replaced."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UsageError(f"-o {folder} is a file; give a new folder")
    others = {entry.name for entry in folder.iterdir()}
    if MANIFEST_FILE in others:
        others -= {MANIFEST_FILE, *read_manifest(folder).get("files", ())}
    if others:
        raise UsageError(f"-o {folder} holds other files, such as {min(others)}; give a new folder")


def save_victim(victim: NeuralVictim, folder: Path) -> None:
    with atomic_folder(folder) as draft:
        manifest = {
            "kind": _KIND,
            "version": _VERSION,
            **victim.save(draft),
            "model": victim.identity(),
            "classes": victim.classes.names,
            "files": sorted(entry.name for entry in draft.iterdir()),
        }
        (draft / MANIFEST_FILE).write_text(json.dumps(manifest, indent=1) + "\n", encoding="ascii")
        for entry in draft.iterdir():  # safetensors writes for its owner alone.
            entry.chmod((draft / MANIFEST_FILE).stat().st_mode)


def load_word_victim(folder: Path, manifest: dict[str, Any]) -> WordVictim:
    try:
        kind, classes = word_victim_type(manifest["arch"]), ClassNames(manifest["classes"])
        words = json.loads((folder / VOCABULARY_FILE).read_bytes())
        victim = kind(load_file(folder / WEIGHTS_FILE), words, classes, int(manifest["max_length"]))
        if victim.name != manifest["model"] or victim.max_length < 1:
            raise ValueError("its files do not match its manifest")
    except _DAMAGE as error:
        raise UsageError(f"the model in {folder} is damaged ({one_line(error)}); {_FIX}") from None
    return victim
