"""A transformer's faster products, their cache, and when they may confirm a flip."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_models import TEXTS

import textadv
from textadv.text.document import Document
from textadv.text.pool import Pool, Proposals
from textadv.victims.hub import converted, matrices
from textadv.victims.hub.products import float_graph, integer_graph, product_of
from textadv.victims.probe import Meter
from textadv.victims.scores import Scores

DOCUMENTS = list(map(Document, TEXTS[:6]))
WEIGHT, BIAS = torch.randn(48, 160, generator=torch.Generator().manual_seed(0)), torch.arange(48.0)
needs_integers = pytest.mark.skipif(
    matrices.rough_type(torch.device("cpu")) is None, reason="this processor ranks in float32"
)


@pytest.fixture
def load(transformer, tmp_path, monkeypatch):
    monkeypatch.setattr(converted, "cache_folder", lambda: tmp_path)
    return lambda **config: textadv.load_model(
        transformer("bert", width=128, **config), device="cpu"
    )


def roughly(victim):
    return victim.score_roughly(victim.encode(DOCUMENTS)).logits


@settings(max_examples=15)
@given(st.integers(0, 60), st.sampled_from([0, 1e-12, 1, 1e6]), st.sampled_from([-5, 0, 5]))
def test_a_product_is_close_at_any_scale_and_the_same_in_any_company(count, scale, shift):
    rows = torch.randn(count, 160, generator=torch.Generator().manual_seed(count))
    rows = (rows + shift) * scale
    product, exact = product_of(integer_graph(WEIGHT, 0 * BIAS)), rows @ WEIGHT.T
    assert (product(rows) - exact).norm() <= 0.03 * exact.norm() + 1e-25
    assert torch.equal(product(torch.cat([rows, 1e3 * rows]))[:count], product(rows))


@pytest.mark.parametrize(
    ("graph", "own"), [(float_graph, {"weight": WEIGHT, "bias": BIAS}), (integer_graph, {})]
)
def test_threads_share_a_products_rows(graph, own, monkeypatch):
    product, rows = product_of(graph(WEIGHT, BIAS), **own), torch.randn(3, 17, 160) / 100
    alone = product(rows)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    torch.testing.assert_close(product(rows), alone)
    torch.testing.assert_close(alone, rows @ WEIGHT.T + BIAS, atol=0.02, rtol=0)


def test_padding_is_not_multiplied(load, monkeypatch):
    victim, counts, product = load(num_hidden_layers=2), [], matrices._FrozenLinear._product
    documents = [Document("good"), *DOCUMENTS[:2]] * 3
    texts = victim.encode(documents)
    victim.run(texts[:1])

    def counted(layer, rows):
        counts.append(rows[..., 0].numel())
        return product(layer, rows)

    monkeypatch.setattr(matrices._FrozenLinear, "_product", counted)
    logits = victim.run(texts).logits
    assert set(counts) == {sum(map(len, texts)), len(texts)}
    np.testing.assert_allclose(logits, victim.score_afresh(documents).logits, atol=1e-3)


def test_a_fresh_call_is_the_models_own(load, monkeypatch):
    victim = load()
    own = victim.network(**victim.tokeniser.original(TEXTS[0], return_tensors="pt")).logits
    monkeypatch.setattr(matrices.Frozen, "in_precision", None)
    assert victim.score_afresh(DOCUMENTS[:1]).logits.tolist() == own.tolist()


@pytest.mark.parametrize(("error", "is_asked"), [(0, False), (0.02, True)])
def test_faster_products_confirm_only_far_beyond_their_error(error, is_asked, load, monkeypatch):
    product, victim, asked = matrices._FrozenLinear._product, load(), []
    monkeypatch.setattr(matrices._FrozenLinear, "_product", lambda *a: product(*a) * (1 + error))
    own = victim.score_afresh
    victim.score_afresh = lambda documents: (asked.append(1), own(documents))[1]
    rows = textadv.attack(TEXTS[:4], victim, method="steepest", edits="typos")
    flips = [row["attack"] for row in rows if row["attack"]["status"] == "success"]
    clear = [flip for flip in flips if flip["after"]["prob"] > 0.55]
    assert clear
    assert len(asked) >= len(flips) if is_asked else len(asked) <= len(flips) - len(clear)


def test_an_outlier_feature_does_not_coarsen_the_others():
    rows = torch.randn(20, 160, generator=torch.Generator().manual_seed(0))
    rows[:, 7] = 500
    product = product_of(integer_graph(WEIGHT, BIAS, rows.abs().amax(0)))
    assert (product(rows) - rows @ WEIGHT.T - BIAS).abs().max() < 1


@needs_integers
@pytest.mark.parametrize("is_traced", [False, True])
def test_an_edit_that_the_model_cannot_see_makes_no_rough_progress(is_traced, load):
    pool = Pool(DOCUMENTS[0])
    ids = pool.add(Proposals("case", pool.document.spans[:1], [[pool.document.words[0] + " "]]))
    probe = (victim := load()).probe(pool, Meter())
    if is_traced:
        probe.guesses(ids, np.array([1.0, -1, 0])[: len(victim.classes)], 100)
    assert not np.allclose(probe.rough_states([()]), probe.current.logits, atol=1e-3)
    np.testing.assert_allclose(probe.rough_moves(ids), probe.current.logits, atol=1e-4)


@needs_integers
def test_converted_layers_are_cached_and_a_damaged_one_is_made_again(load, tmp_path, monkeypatch):
    expected = roughly(load())
    first, second, *_ = sorted(tmp_path.glob("converted/*/*.onnx"))
    whole = first.read_bytes()
    first.write_bytes(whole[:999])
    second.write_bytes(b"")
    assert np.array_equal(roughly(load()), expected) and first.read_bytes() == whole
    monkeypatch.setattr(matrices, "integer_graph", None)
    assert np.array_equal(roughly(load()), expected)


@needs_integers
def test_changed_weights_neither_read_nor_write_the_cache(load):
    victim = load()
    expected = roughly(victim)
    victim.network.bert.pooler.dense.weight.data.neg_()
    victim.weights_changed()
    assert not np.allclose(roughly(victim), expected, atol=0.5)
    assert np.array_equal(roughly(load()), expected)


def test_the_cache_keeps_the_last_few_models_and_may_be_unwritable(tmp_path, monkeypatch):
    def convert(name):
        return converted.Converted(name).product("1", lambda: integer_graph(WEIGHT, BIAS))

    monkeypatch.setattr(converted, "cache_folder", lambda: tmp_path)
    for number in range(6):
        convert(f"bert@{number}")
    kept = list(tmp_path.glob("converted/*/1.onnx"))
    assert len(kept) == 4
    monkeypatch.setattr(converted, "cache_folder", lambda: kept[0])
    assert torch.equal(convert("bert@7")(torch.zeros(1, 160))[0], BIAS)


def test_onnxruntime_keeps_no_identifier_to_report_under(tmp_path):
    code = "from textadv.victims.hub.products import *\n"
    code += "product_of(integer_graph(torch.eye(2), torch.ones(2)))"
    home = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code], env=home, check=True)
    assert not list(tmp_path.iterdir())


@needs_integers
def test_texts_that_overflow_to_the_same_pieces_are_scored_once(load, monkeypatch):
    victim, sizes = load(), []
    through = victim._through
    monkeypatch.setattr(victim, "_through", lambda n, b: (sizes.append(len(b)), through(n, b))[1])
    scores = victim.score([Document("good " * 600 + text) for text in TEXTS[:3]])
    assert sizes == [1]
    assert np.array_equal(scores.logits, victim.score([Document("good " * 700)] * 3).logits)
    assert sizes == [1]


@pytest.mark.parametrize(("flipped", "status"), [(0.6, "success"), (0.4, "failed")])
def test_a_rough_score_near_the_boundary_decides_nothing(flipped, status):
    def predict(texts):
        return [[1 - (p := flipped if "bus" in text else 0.01), p] for text in texts]

    victim, exact = textadv.load_model(predict), []

    def score(documents, own=victim.score):
        exact.extend(document.text for document in documents)
        return own(documents)

    def screen(documents, own=victim.score):
        logits = own(documents).logits + np.array([1 if status == "success" else -1, 0])
        return Scores(logits, logits)

    victim.score, victim.screen, victim.rough_error = score, screen, 2.0
    (row,) = textadv.attack(["A fine film."], victim, edits="padding")
    assert row["attack"]["status"] == status
    assert exact and all("bus" in text for text in exact)


@needs_integers
def test_the_view_runs_without_onednn_and_leaves_it_as_it_was(load):
    victim, seen, gelu = load(), [], torch._C._nn.gelu
    watched = lambda rows: (seen.append(torch.backends.mkldnn.enabled), gelu(rows))[1]  # noqa: E731
    victim.network.bert.encoder.layer[0].intermediate.intermediate_act_fn.act = watched
    victim.weights_changed()
    list(textadv.attack(TEXTS[:1], victim, method="steepest", edits="typos", max_queries=30))
    assert seen.count(False) > seen.count(True)
    assert torch.backends.mkldnn.enabled


def test_overflow_on_a_slow_model_scores_no_long_text_for_each_row(load):
    def long_texts(count):
        victim, lengths = load(), []
        through = victim._through
        victim._through = lambda n, batch: (lengths.extend(map(len, batch)), through(n, batch))[1]
        list(textadv.attack(TEXTS[:count], victim, edits="overflow"))
        return lengths.count(victim.tokeniser.limit)

    assert 0 < long_texts(16) == long_texts(8)


def test_an_audit_of_a_slow_model_finds_what_a_few_blind_guesses_flip(load):
    answers = textadv.predict(TEXTS[:8], victim := load())
    rows = [{"text": row["text"], "label": row["predict"]["original"]["label"]} for row in answers]
    threats = textadv.audit(rows, victim, threats="disguise")["threats"]
    none, verdicts, scores = threats["disguise"]["by_access"].values()
    assert none > verdicts >= scores
