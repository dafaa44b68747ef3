"""Which functions are one model, and what was stored under an earlier name."""

import functools
import json
import shutil
import subprocess
import sys

import pytest
from shell import AWKWARD, FIXTURES, jsonl, parse, rows_of
from shell import textadv as command

import textadv
from textadv.options import AttackOptions, ModelOptions, TrainOptions
from textadv.training.trainer import Trainer

OLD, GERMAN = AWKWARD / "first-release", AWKWARD / "german.jsonl"
ONE, OTHER = (
    [GERMAN, "-m", f"{AWKWARD}/german.py:{name}", "--classes", "negative,positive"]
    for name in ("one", "other")
)
OPTIONS = {
    "predict": [],
    "attack": ["--synonyms", "wordnet"],
    "detect": ["--method", "occlusion", "--calibrate", GERMAN],
}
RESTLESS = """
import json, logging, os, time
from pathlib import Path

HERE, STARTED, PID, LOG = str(Path(__file__).parent), time.time(), os.getpid(), logging.getLogger()
LISTED = json.loads(Path(HERE, "weights.json").read_text())
WEIGHTS, cache, calls = {word: LISTED[word] for word in set(LISTED)}, {}, 0

def f(texts):
    global calls
    calls += 1
    LOG.debug("%s", (HERE, STARTED, PID, {"a", "b", "c"}))
    for text in texts:
        cache.setdefault(text, 0.4 + sum(WEIGHTS.get(word, 0) for word in text.split()))
    return [[cache[text], 1 - cache[text]] for text in texts]
"""


def name_of(model):
    return textadv.load_model(model).name


def keyword(texts, word, score=0.9):
    return [[score, 1 - score] if word in text else [0.4, 0.6] for text in texts]


class Keyword:
    def __init__(self, word):
        self.word = word

    def predict_proba(self, texts):
        return keyword(texts, self.word)


def closure(word, score=0.9):
    return lambda texts: keyword(texts, word, score)


def pipeline(word):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    return make_pipeline(TfidfVectorizer(), LogisticRegression()).fit([word, "neutral"], [0, 1])


def partial(word):
    return functools.partial(keyword, word=word)


@pytest.mark.parametrize("make", [closure, partial, Keyword, pipeline])
def test_what_a_function_holds_tells_it_from_another(make):
    assert name_of(make("herrlich")) == name_of(make("herrlich")) != name_of(make("mies"))


def test_a_number_tells_too_and_an_own_identity_overrides():
    first, second = closure("herrlich", 0.9), closure("herrlich", 0.8)
    assert name_of(first) != name_of(second)
    first.textadv_identity = second.textadv_identity = "v1"
    assert name_of(first) == name_of(second)


def test_a_file_keeps_its_name_until_its_weights_change(tmp_path):
    weights = {"herrlich": 0.3, "mies": -0.2, "prima": 0.1, "fad": -0.1}
    for name, note in [("here", ""), ("there", "  # Counted.")]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "v.py").write_text(RESTLESS.replace("+= 1", f"+= 1{note}"))
        (tmp_path / name / "weights.json").write_text(json.dumps(weights))
    name = name_of(f"{tmp_path}/here/v.py:f")
    code = "import textadv, v; [print(textadv.load_model(m).name) for m in ('v:f', v.f)]"
    elsewhere = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path / "there", capture_output=True, text=True
    )
    assert elsewhere.stdout.split() == [name, name], elsewhere.stderr
    (tmp_path / "here/weights.json").write_text(json.dumps({**weights, "fad": -0.2}))
    assert name_of(f"{tmp_path}/here/v.py:f") != name


def test_the_files_of_one_function_are_refused_for_the_other(tmp_path):
    detector, output = tmp_path / "one.detector", tmp_path / "out.jsonl"
    command("detect", *ONE, *OPTIONS["detect"], "--save", detector)
    assert "calibrated on" in command("detect", *OTHER, "--detector", detector, code=2).stderr
    command("predict", *ONE, "--limit", 2, "-o", output)
    assert "other settings" in command("predict", *OTHER, "-o", output, "--resume", code=2).stderr


@pytest.mark.parametrize(
    ("name", "options"), [*OPTIONS.items(), ("detect", ["--detector", OLD / "german.detector"])]
)
def test_a_run_of_the_first_release_resumes_as_one_run(name, options, tmp_path):
    shutil.copy(OLD / f"{name}.jsonl", tmp_path / f"{name}.jsonl.part")
    call, output = [name, *ONE, *options, "--limit", 4], tmp_path / f"{name}.jsonl"
    assert "going on after 2" in command(*call, "-o", output, "--resume").stderr
    assert rows_of(output) == parse(command(*call).stdout)


def test_the_halves_of_a_pair_identify_a_training_run(tmp_path):
    call = ["train", "--from", FIXTURES / "v1/cnn", "--epochs", 2, "-o", tmp_path / "pairs"]
    shutil.copy(OLD / "pairs.checkpoint", tmp_path / "pairs.part")
    resumed = command(*call, GERMAN, "--resume")
    assert "going on after epoch 1" in resumed.stderr
    (signature,) = {row["train"]["signature"] for row in parse(resumed.stdout)}
    others = jsonl({**row, "text_before": "Und?"} for row in rows_of(GERMAN))
    assert parse(command(*call, stdin=others).stdout)[0]["train"]["signature"] != signature

    # Without halves the fingerprint is the old one, and yet no checkpoint for the pairs.
    singles = [{**row, "text_before": None} for row in rows_of(GERMAN)]
    options = TrainOptions(from_model=str(FIXTURES / "v1/cnn"), epochs=2)
    trainer = Trainer(options, ModelOptions(), AttackOptions(), str(tmp_path / "pairs"), 0, False)
    signed = next(trainer.train(singles, None))["train"]["signature"]
    assert signed.encode() in (OLD / "pairs.checkpoint").read_bytes()
    assert "other rows" in command(*call, GERMAN, "--resume", code=2).stderr
