"""One sentence is attacked in NumPy, and gets the answers of the model itself."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tiny_models import TEXTS

import textadv
from textadv.text.document import Document
from textadv.victims.hub.one_off import OneOffVictim, one_off_victim

DOCUMENTS = [*map(Document, TEXTS), Document("A fine film. " * 200)]


def one_off(folder, loads):
    return one_off_victim(str(folder), lambda: (loads.append(1), textadv.load_model(folder))[1])


def change_head(folder, change):
    weights = load_file(file := folder / "model.safetensors")
    weights |= {name: change(array) for name, array in weights.items() if "classifier" in name}
    save_file(weights, file, metadata={"format": "pt"})


@pytest.fixture
def folder(transformer, tmp_path):
    return shutil.copytree(transformer("bert"), tmp_path / "model")


def test_it_scores_as_the_model_does_and_follows_new_weights(folder):
    loads = []
    for _ in range(2):
        own = textadv.load_model(folder)
        one_off(folder, loads)
        twin = one_off(folder, loads)
        assert isinstance(twin, OneOffVictim)
        assert twin.name == own.name
        assert list(map(twin.visible_words, DOCUMENTS)) == list(map(own.visible_words, DOCUMENTS))
        for part in ("logits", "vectors"):
            theirs, ours = (getattr(victim.score(DOCUMENTS), part) for victim in (own, twin))
            np.testing.assert_allclose(ours, theirs, atol=1e-3)
        change_head(folder, np.negative)
    assert len(loads) == 2


@pytest.mark.parametrize(("scale", "is_loaded"), [(1e-3, True), (1, False)])
def test_only_a_near_tie_is_confirmed_by_the_model_itself(scale, is_loaded, folder):
    change_head(folder, lambda array: array * scale)
    one_off(folder, [])
    twin = one_off(folder, loads := [])
    rows = textadv.attack(TEXTS, twin, edits="typos", method="steepest")
    assert next(row for row in rows if row["attack"]["status"] == "success")
    assert bool(loads) == is_loaded


def test_a_server_keeps_the_copy_until_the_weights_change(folder):
    kept = one_off_victim(str(folder), lambda: textadv.load_model(folder), keep=True)
    assert one_off(folder, []) is kept
    change_head(folder, np.negative)
    assert one_off(folder, []) is not kept


@pytest.mark.parametrize(("kind", "config"), [("roberta", {}), ("bert", {"hidden_act": "relu"})])
def test_a_model_that_numpy_gets_wrong_serves_itself(kind, config, transformer):
    assert not isinstance(one_off(transformer(kind, **config), []), OneOffVictim)


def test_the_command_then_imports_no_torch(folder):
    one_off(folder, [])
    call = ["-X", "importtime", "-m", "textadv", "attack", "-m", folder, "--text", "It is."]
    done = subprocess.run([sys.executable, *call], capture_output=True, text=True, check=True)
    assert '"model":"bert@' in done.stdout
    assert " torch.nn" not in done.stderr
