"""A flag of attack, predict, detect or train takes effect, or the user is told."""

import pytest
from shell import FIXTURES, KEYWORDS, REVIEWS, jsonl, parse, rows_of
from shell import textadv as command

from textadv.errors import RowError
from textadv.victims.classes import ClassNames

CNN, TRUST = FIXTURES / "v1/cnn", "--trust-remote-code"
DETECT = ["detect", "-m", KEYWORDS, "--calibrate", REVIEWS, "--method", "confidence"]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (["attack", "-m", KEYWORDS, "--synonyms=wordnet", "--device=cpu"], "of --device on a"),
        (["predict", "-m", KEYWORDS, "--dtype=float16", TRUST], f"of --dtype, {TRUST} on a"),
        (["predict", "-m", CNN, TRUST], f"no effect of {TRUST}"),
        (["predict", "-m", CNN, "--batch-size=4"], "--batch-size only limits"),
        ([*DETECT, "--freq", FIXTURES / "v1/freq.jsonl"], "no effect of --freq"),
    ],
)
def test_an_idle_flag_gets_a_note_and_the_run_goes_on(call, told):
    done = command(*call, stdin="good")
    assert told in done.stderr and len(parse(done.stdout)) == 1


def test_device_places_the_fluency_model_beside_a_function(transformer):
    masked = transformer("bert", head="AutoModelForMaskedLM")
    call = ["attack", "-m", KEYWORDS, "--synonyms=wordnet", "--fluency", masked, "--text", "good"]
    refused = command(*call, "--device=cuda:99", code=2).stderr
    assert "no device cuda:99" in refused and "no effect" not in refused


def test_a_wrong_ending_is_refused_before_the_model_is_loaded(tmp_path):
    call = ["predict", "-m", tmp_path / "none", "--text", "a", "-o", tmp_path / "out.pdf"]
    assert "names a format" in command(*call, code=2).stderr


def test_train_shows_its_classes_and_what_to_do_about_minus_one(tmp_path):
    rows = jsonl({**row, "label": n % 3 - 1} for n, row in enumerate(rows_of(REVIEWS)[:12]))
    call = ["train", "--arch=cnn", "--epochs=1", "-o", tmp_path / "model"]
    told = command(*call, TRUST, stdin=rows).stderr
    assert "-1 (4), 0 (4), 1 (4)" in told and "--label-map -1=" in told
    assert f"no effect of {TRUST}" in told
    told = command(*call, "--label-map", "-1=", stdin=rows).stderr
    assert "2 classes, with their rows: 0 (4), 1 (4)" in told and "left out: 4" in told


def test_train_says_when_max_length_is_past_the_models(tmp_path):
    call = ["train", REVIEWS, "--limit=4", "--from", FIXTURES / "v1/transformer", "--epochs=1"]
    assert "--max-length past" in command(*call, "--max-length=9999", "-o", tmp_path / "m").stderr


def test_a_label_falls_back_to_its_number_in_its_file():
    classes = ClassNames(["positive", "negative", "mixed"])
    assert classes.index_of({"label": "Negative", "label_index": 0}) == 1
    assert classes.index_of({"label": "1", "label_index": 2}) == 2
    with pytest.raises(RowError, match="unknown label 'neg'"):
        classes.index_of({"label": "neg", "label_index": 3})
    row = jsonl([{"text": "good", "label": "pos", "label_index": 1}])
    for name, *more in (["predict"], ["attack", "--synonyms=wordnet"]):
        (done,) = parse(command(name, "-m", KEYWORDS, *more, stdin=row).stdout)
        assert done[name]["gold"] == "positive"
