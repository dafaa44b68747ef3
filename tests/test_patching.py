"""A transformer's guesses at its swaps, against real calls."""

import json

import numpy as np
import pytest
import torch
from tiny_models import TEXTS, calls_of, probe_on, swaps

import textadv
from textadv.attacks.methods import steepest
from textadv.text.document import Document
from textadv.text.words import words_of
from textadv.victims.hub.patching import Patch
from textadv.victims.scores import Scores

WEIGHTS = np.array([1.0, -1.0])
# With larger random weights a network is chaotic, as no trained one is, and no gradient guides.
CALM = {"num_hidden_layers": 3, "initializer_range": 0.2}
WIDE = {"width": 128, "num_hidden_layers": 2, "initializer_range": 0.07}  # Gets low precision.


def patches_and_truth(victim, document):
    (pieces,) = victim.encode([document])
    aligned = victim.tokeniser.align(document)
    edits = [(span, new) for span in document.spans for new in range(100, 112)]
    edits = [(span, [new] * len(aligned.covering(span))) for span, new in edits]
    texts = [pieces, *(aligned.replaced(span, new) for span, new in edits)]
    margins = victim.score_encoded(texts).logits @ WEIGHTS
    patches = [Patch(aligned.covering(span), new) for span, new in edits]
    return pieces, patches, margins[1:] - margins[0]


@pytest.mark.parametrize(("kind", "before"), [("bert", None), ("bert", "Good?"), ("roberta", None)])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_patching_predicts_real_calls(kind, before, device, transformer):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no cuda device")
    victim = textadv.load_model(transformer(kind, **CALM), device=device)
    pieces, patches, real = patches_and_truth(victim, Document(" ".join(TEXTS[:2]), before))
    assert victim.can_patch
    assert sum(len(patch.new) for patch in patches) > 300  # Several chunks.
    effects = victim.effects(victim.trace(pieces, WEIGHTS), pieces, patches)
    assert np.abs(effects - real).mean() < 0.2 * np.abs(real).mean()


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_patch_depends_on_no_other_and_an_idle_one_has_no_effect(kind, transformer):
    victim = textadv.load_model(transformer(kind, **CALM))
    (pieces,) = victim.encode([Document("fine " * 600)])
    trace = victim.trace(pieces, WEIGHTS)
    real = [Patch(range(510, 511), [100, 101, 102]), Patch(range(3, 5), [103])]
    idle = [Patch(range(3, 5), pieces[3:5]), Patch(range(0), [100]), Patch(range(1, 2), [])]
    together = victim.effects(trace, pieces, [*real, *idle, Patch(range(1, 2), [100] * 600)])
    alone = [victim.effects(trace, pieces, [patch])[0] for patch in real]
    assert min(np.abs(alone)) > 1e-5
    np.testing.assert_allclose(together, [*alone, 0, 0, 0, 0], atol=1e-6)


def test_a_model_that_ignores_positions_given_to_it_is_not_patched(transformer):
    victim = textadv.load_model(transformer("bert", **CALM), dtype="float32")
    victim.network.register_forward_pre_hook(
        lambda _, arguments, options: (arguments, {**options, "position_ids": None}),
        with_kwargs=True,
    )
    assert not victim.can_patch


@pytest.mark.parametrize("kind", ["gpt2", "bart", "modernbert"])
def test_where_attention_is_masked_the_embeddings_alone_guide(kind, transformer):
    victim = textadv.load_model(transformer(kind, num_hidden_layers=2))
    probe = probe_on(victim, " ".join(TEXTS[:9]))
    weights = np.eye(len(victim.classes))[0]
    guesses = probe.guesses(swaps(probe.pool, [1, 1], ["charming", "dull"]), weights, np.inf)
    assert probe.guide_kind == "gradient"
    assert guesses[0] == 0 != guesses[1]
    assert probe.meter.queries == 3


@pytest.mark.parametrize("dtype", ["auto", "float32", "float64", "bfloat16"])
def test_the_best_swap_is_among_the_first_guesses(dtype, transformer):
    victim = textadv.load_model(transformer("bert", **WIDE), dtype=dtype)
    assert victim.can_patch
    # Words of one piece: patching is blind to a shift, and random position embeddings are large.
    whole = sorted({w for w in words_of(" ".join(TEXTS)) if len(victim.word_pieces(w)) == 1})
    random, places = np.random.default_rng(0), []
    for _ in range(10):
        probe = probe_on(victim, " ".join(random.choice(whole, 12)))
        ids = swaps(probe.pool, np.repeat(np.arange(12), 8), random.choice(whole, 96).tolist())
        guesses = probe.guesses(ids, WEIGHTS, np.inf)
        assert probe.meter.queries > 3
        best = (probe.moves(ids).logits @ WEIGHTS).argmax()
        places.append((guesses > guesses[best]).mean())
    assert np.percentile(places, 80) < 0.03


def test_edits_that_come_to_the_same_pieces_take_one_place_among_the_guesses(transformer):
    victim = textadv.load_model(transformer("bert", **WIDE))
    probe, unknown = probe_on(victim, TEXTS[0]), list("☃☄★☆")
    assert len({tuple(victim.word_pieces(word)) for word in unknown}) == 1
    words = [*unknown, "good", "dull"]
    ids = swaps(probe.pool, [0] * 6 + [1] * 6, words * 2)
    last = np.argsort(probe.guesses(ids, WEIGHTS, np.inf))[:6]
    assert sorted(last) == [1, 2, 3, 7, 8, 9]


@pytest.mark.parametrize("budget", [4, 9, 14, 25, 60])
def test_patching_keeps_within_the_query_limit(budget, transformer):
    victim = textadv.load_model(transformer("bert", width=128, num_hidden_layers=2))
    assert victim.can_patch  # Found out once for the model, at no row's cost.
    options = {"method": "steepest", "synonyms": "wordnet", "max_queries": budget}
    rows, calls = [], calls_of(victim)
    for text in TEXTS[:8]:
        calls.clear()
        rows += textadv.attack([text], victim, **options)
        assert sum(calls) <= rows[-1]["attack"]["queries"] <= budget
    assert budget < 14 or textadv.stats(rows)["success"]


def test_a_search_that_stalls_far_from_the_boundary_ends_early_unless_thorough(
    transformer, tmp_path
):
    victim = textadv.load_model(transformer("bert", **WIDE))
    victim.network.classifier.bias.data[0] += 30
    victim.weights_changed()
    options, texts = (
        {"method": "steepest", "edits": "typos", "max_edits": 3},
        [" ".join(TEXTS[:12])],
    )
    (row,) = textadv.attack(texts, victim, **options)
    assert row["attack"]["status"] == "failed"
    assert row["attack"]["queries"] < 35
    textadv.audit(texts, victim, threats="disguise", effort="thorough", output=tmp_path)
    assert json.loads((tmp_path / "rows.jsonl").read_text())["attack"]["queries"] > 100


def test_an_exchange_of_edits_adds_flips_within_the_limit(transformer, monkeypatch):
    victim = textadv.load_model(transformer("bert", **CALM))

    def flips():
        rows = textadv.attack(TEXTS[:24], victim, method="steepest", edits="typos", max_edits=2)
        return {row["text"]: row["attack"]["edits"] for row in rows if row["attack"]["text"]}

    found = flips()
    monkeypatch.setattr(steepest, "_exchange", lambda *_: None)
    assert flips().keys() < found.keys()
    assert max(map(len, found.values())) == 2


def test_a_move_that_only_a_rough_score_favours_is_not_tried_for_ever(transformer):
    victim = textadv.load_model(transformer("bert", **WIDE))
    rough = victim.score_roughly
    victim.score_roughly = lambda texts: Scores((s := rough(texts)).vectors, -s.logits)
    options = {"method": "steepest", "synonyms": "wordnet", "max_edits": 2}
    rows = [row["attack"] for row in textadv.attack(TEXTS[:2], victim, **options)]
    assert {row["status"] for row in rows} <= {"success", "failed"}
