"""The fast probes against the plain one, which runs the whole model on the whole string."""

import functools

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from tiny_models import word_victim

from textadv.language.document import Document
from textadv.victims.victim import PlainProbe

WORDS = ["a", "an", "dull", "awful", "story", "unheardofword", "excellent", "cast"]
victim_of = functools.cache(word_victim)


def assert_same(fast, plain, tolerance=1e-9):
    np.testing.assert_allclose(fast.vectors, plain.vectors, atol=tolerance)
    np.testing.assert_allclose(fast.logits, plain.logits, atol=10 * tolerance)


@pytest.mark.parametrize("arch", ["cnn", "lstm"])
@given(
    words=st.lists(st.sampled_from(WORDS), min_size=1, max_size=60),
    moves=st.lists(st.tuples(st.integers(0, 99), st.sampled_from(WORDS[2:])), max_size=3),
    before=st.sampled_from([None, "the plot"]),
    agrees=st.booleans(),
)
@example(words=["dull"], moves=[(0, "awful")], before=None, agrees=False)
@example(words=["a", "dull"], moves=[(0, "awful"), (0, "dull")], before=None, agrees=True)
def test_fast_and_plain_probes_agree(arch, words, moves, before, agrees):
    victim = victim_of(arch, max_length=50)
    document = Document(" ".join(words), before, agrees=agrees)
    fast, plain = victim.probe(document), PlainProbe(victim, document)
    assert fast.length == plain.length == min(len(words), 48 if before else 50)
    spots = [p for p in range(fast.length) if not (agrees and words[p] in ("a", "an"))]
    for move in [None, *moves] if spots else []:
        if move:
            for probe in (fast, plain):
                probe.move_to(probe.with_swap(spots[move[0] % len(spots)], move[1]))
        positions, new = np.repeat(spots, 2), ["awful", "story"] * len(spots)
        assert_same(fast.current, plain.current)
        assert_same(fast.swaps(positions, new), plain.swaps(positions, new))
        assert_same(fast.blanks(np.array(spots)), plain.blanks(np.array(spots)))
        assert_same(fast.edit_sets([fast.committed, {}]), plain.edit_sets([fast.committed, {}]))


@pytest.mark.parametrize("arch", ["cnn", "lstm"])
@pytest.mark.parametrize("device", ["cpu", "cuda", "mps"])
def test_probes_agree_in_float32_on_a_long_text(arch, device):
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.mps.is_available()}
    if not available[device]:
        pytest.skip(f"no {device} device")
    victim = word_victim(arch, dtype="float32")
    victim.place(torch.device(device), "float32")
    document = Document(" ".join(np.random.default_rng(0).choice(WORDS, 600)))
    positions = np.arange(600)
    fast, plain = victim.probe(document), PlainProbe(victim, document)
    assert_same(fast.blanks(positions), plain.blanks(positions), 1e-5 if device == "cpu" else 1e-2)


def test_the_cnns_probe_renews_what_it_kept_of_many_candidates():
    victim, random = victim_of("cnn"), np.random.default_rng(0)
    document = Document(" ".join(random.choice(WORDS, 50)))
    fast, plain = victim.probe(document), PlainProbe(victim, document)
    positions, words = np.repeat(np.arange(50), len(WORDS)), WORDS * 50
    for swaps in [{}, {0: "plot"}, {0: "plot", 49: "fine"}, {0: "plot"}, {20: "fine", 22: "bad"}]:
        for probe in (fast, plain):
            probe.move_to(swaps)
        assert_same(fast.swaps(positions, words), plain.swaps(positions, words))


@pytest.mark.parametrize("arch", ["cnn", "lstm"])
def test_padding_changes_no_prediction(arch):
    documents = [Document(text) for text in ["dull", "", "an awful story " * 9]]
    together = victim_of(arch).score(documents)
    for row, document in enumerate(documents):
        assert_same(together[row : row + 1], victim_of(arch).score([document]))


def test_the_lstms_gradient_ranks_swaps_as_real_calls_do():
    probe = victim_of("lstm").probe(Document("an excellent story with a dull cast"))
    positions, words = np.repeat(np.arange(7), len(WORDS)), WORDS * 7
    weights = np.array([1.0, -1.0, 0.0])
    real = (probe.swaps(positions, words).logits - probe.current.logits) @ weights
    assert np.corrcoef(real, probe.guesses(positions, words, weights, 0))[0, 1] > 0.98
