"""No false verdict: what an audit calls robust is, and no gate holds on missing evidence."""

import itertools
import math
import random
import re
import zlib
from xml.etree import ElementTree

import pytest
import servers
from shell import KEYWORDS, REVIEWS, jsonl, parse, rows_of
from shell import textadv as command

import textadv
from textadv.attacks.plan import Plan
from textadv.checks.judge.encoder import Encoder
from textadv.errors import GateError, TextadvError, UsageError
from textadv.options import AttackOptions

MAIL = [
    {"text": text, "label": label}
    for number in range(12)
    for text, label in (
        (f"claim your prize {number}", "spam"),
        (f"the agenda agenda {number}", "ham"),
    )
]


def spam_filter(texts):
    sums = (0.013 + 2 * t.count("prize") - 2 * t.count("agenda") for t in texts)
    return [[1 - (p := 1 / (1 + math.exp(-total))), p] for total in sums]


spam_filter.classes = ["ham", "spam"]
SHAPES = {
    "linear": lambda hits, weights: sum(weights[word] for word in hits),
    "blocklist": lambda hits, weights: 2.0 * any(weights[word] > 1 for word in hits),
    "largest": lambda hits, weights: max([0, *(weights[word] for word in hits)]),
    "pairs": lambda hits, weights: sum(
        weights[a] * weights[b] for a, b in itertools.pairwise(hits)
    ),
}
OUTPUTS = {
    "scores": lambda p: [1 - p, p],
    "rounded": lambda p: [1 - round(p, 1), round(p, 1)],
    "labels": lambda p: ["ham", "spam"][p > 0.5],
}
VOCABULARY = ["cat", "sun", "mud", "fog", "jam", "owl"]


def random_victim(draw):
    """It reads some words, and some of their misspellings, each with a weight of its own."""
    shape, output = draw.choice(list(SHAPES.values())), draw.choice(list(OUTPUTS.values()))
    weights = {word: draw.uniform(-0.6, 2) for word in VOCABULARY}
    weights |= {w + w[-1]: draw.uniform(-1, 2) for w in VOCABULARY if draw.random() < 0.5}
    bias = draw.uniform(-1.5, 0.3)

    def predict(texts):
        hits = ([word for word in re.findall(r"\w+", t) if word in weights] for t in texts)
        return [output(1 / (1 + math.exp(-bias - shape(some, weights)))) for some in hits]

    return textadv.load_model(predict, classes="ham,spam")


@pytest.mark.parametrize("seed", range(40))
def test_no_row_that_an_audit_calls_robust_falls_to_brute_force(seed, tmp_path):
    draw = random.Random(seed)
    victim, texts = random_victim(draw), [" ".join(draw.sample(VOCABULARY, 4)) for _ in range(2)]
    (suite := tmp_path / "suite.toml").write_text('[threats.slips]\nedits = "typos"\nmax_edits = 2')
    textadv.audit(texts, victim, tmp_path / "audit", suite=suite)
    for row in rows_of(tmp_path / "audit/rows.jsonl"):
        if row["attack"]["status"] == "failed":
            candidates = Plan(victim, AttackOptions(edits="typos")).candidates(row)
            pool, ids = candidates.pool, candidates.every().tolist()
            states = {pool.after((first,), second) for first in ids for second in ids}
            winners = victim.winners(victim.score(list(map(pool.edited, states))).logits)
            assert {victim.classes[winner] for winner in winners.tolist()} == {
                row["attack"]["gold"]
            }


def test_a_blocklist_of_two_words_is_not_robust_to_disguise():
    def blocklist(texts):
        found = (bool({"idiot", "moron"} & set(re.findall(r"\w+", t))) for t in texts)
        return [[0.13, 0.87] if is_found else [0.88, 0.12] for is_found in found]

    text = "You really are such an idiot and what a moron, everybody around here thinks so"
    assert textadv.audit([text], blocklist, threats="disguise")["success"] == 1


def test_noise_slips_in_a_tenth_of_a_long_text():
    def tidy(texts):
        slips = (sum(word not in ("this", "story", "moves") for word in t.split()) for t in texts)
        return [[1 - (p := 0.01 + 0.98 * count / (count + 74.5)), p] for count in slips]

    assert textadv.audit(["this story moves " * 330], tidy, threats="noise")["success"] == 1


@pytest.mark.parametrize("edits", ["synonyms,names", ["synonyms", lambda text: []]])
def test_synonyms_stay_judged_beside_any_other_kind(edits):
    (row,) = textadv.attack(["A charming film."], KEYWORDS, edits=edits, method="steepest")
    assert row["attack"]["validity"] >= row["attack"]["settings"]["min_validity"] == 0.6


def test_an_audit_does_not_go_on_without_the_judges_model(monkeypatch):
    def missing(*_):
        raise UsageError("the model cannot be had")

    monkeypatch.setattr(Encoder, "__init__", missing)
    with pytest.raises(UsageError, match="cannot be had"):
        textadv.audit(MAIL, spam_filter, threats="rewording")


def audit(rows=MAIL, model=spam_filter, output=None, **options):
    return textadv.audit(rows, model, output, **{"threats": "noise,disguise", **options})


def test_stats_takes_an_audits_text_once_and_misses_no_threat(tmp_path):
    own, rows = audit(output=tmp_path)["robust_accuracy"], rows_of(tmp_path / "rows.jsonl")
    assert textadv.stats(rows)["robust_accuracy"] == own < 0.6
    noise = [row for row in rows if row["audit"]["threat"] == "noise"]
    with pytest.raises(GateError):
        textadv.stats(noise, require="robust_accuracy>=0.01")
    assert textadv.stats(noise, by="audit.threat", require="robust_accuracy>=0.01")


def test_unusable_rows_count_against_gates_and_the_library_raises(tmp_path):
    rows = [*MAIL, *({"text": " ", "label": "ham"} for _ in range(24))]
    with pytest.raises(TextadvError, match="24 rows had errors") as raised:
        audit(rows)
    assert raised.value.summary["errors"] == raised.value.summary["rows_unusable"] == 24
    with pytest.raises(GateError, match="24 unusable rows") as raised:
        audit(rows, output=tmp_path, max_errors=24, require="accuracy>=0.9")
    assert raised.value.summary["accuracy"] == 1
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//error") is not None


def test_every_class_is_sampled():
    names = [f"c{number:03}" for number in range(120)]

    def model(texts):
        return [
            {n: 0.881 if n in t else 0.001 for n in names}
            if "c0" in t or "c1" in t
            else dict.fromkeys(names, 1 / 120)
            for t in texts
        ]

    rows = [{"text": f"{name} {n}", "label": name} for name in names for n in range(2)]
    assert len(audit(rows, model, threats="noise", effort="quick")["classes"]) == 120


def test_a_label_that_the_search_never_tried_holds_no_gate():
    def model(texts):
        return [
            {"rude": 0.2 + 0.7 * ("idiot" in t), "spam": 0.1 + 0.5 * ("prize" in t)} for t in texts
        ]

    rows = [{"text": f"idiot prize {n}", "label": ["rude", "spam"]} for n in range(4)]
    done = list(textadv.attack(rows, model, multi_label=True, edits="typos", method="steepest"))
    (kept,) = {"rude", "spam"} - {label for row in done for label in row["attack"]["flipped"]}
    with pytest.raises(GateError):
        textadv.stats(done, require=f"by_label.{kept}.removed_rate<=0.1")


def test_a_baseline_gate_needs_pairs_and_decided_rows(tmp_path):
    gate = "baseline.robust_accuracy.difference>=-0.05"
    audit(output=tmp_path)
    assert audit(baseline=tmp_path, require=gate)["gates"][0]["holds"]
    with pytest.raises(GateError, match="only 1 of"):
        others = [row | {"text": row["text"] + " "} for row in MAIL[1:]]
        audit([MAIL[0], *others], baseline=tmp_path, require=gate)

    def rounded(texts):
        return [[0.9, 0.1] if p[0] > 0.5 else [0.1, 0.9] for p in spam_filter(texts)]

    options = {"edits": "typos", "method": "steepest", "classes": "ham,spam"}
    before, now = (list(textadv.attack(MAIL, m, **options)) for m in (spam_filter, rounded))
    with pytest.raises(GateError, match="undecided"):
        textadv.stats(now, baseline=before, require="baseline.success_rate.difference<=-0.2")


def test_no_gate_holds_once_a_service_has_turned_random():
    calls, is_late = {}, []

    def answer(call):
        is_late.extend(text for text in call.body["inputs"] if text.endswith(" 8"))
        # One call in three, counted by its first text, since rows reach the server in any order.
        first = call.body["inputs"][0]
        count = calls.setdefault(first, itertools.count(zlib.crc32(first.encode())))
        is_faulty = next(count) % 3 == 0 and is_late
        return spam_filter(["prize" if is_faulty else text for text in call.body["inputs"]])

    options = {"classes": "ham,spam", "edits": "typos", "method": "steepest", "max_edits": 1}
    with servers.serving(answer) as server:
        rows = list(textadv.attack(MAIL, server.url, concurrency=1, **options))
    with pytest.raises(GateError, match="at random"):
        textadv.stats(rows, require="robust_accuracy>=0.01")


def test_an_earlier_pass_does_not_outlive_a_failure(tmp_path):
    call = ["audit", REVIEWS, "--limit", 4, "--threats", "noise", "-o", tmp_path, "-m"]
    command(*call, KEYWORDS)
    command(*call, tmp_path / "missing.py:predict", code=2)
    assert [path.name for path in tmp_path.iterdir()] == ["rows.jsonl"]


def test_a_status_does_not_depend_on_the_rows_before():
    def model(texts):
        return [[p := 0.713 + 0.061 * ("good" in t), 1 - p] for t in texts]

    good, missed = [{"text": "a good film", "label": 0}], [{"text": "win", "label": 1}] * 3
    first, *_ = textadv.attack(good + missed, model, edits="typos", method="steepest")
    *_, last = textadv.attack(missed + good, model, edits="typos", method="steepest")
    assert first["attack"] == last["attack"]


def test_the_commands_gate_on_recall_and_false_alarms():
    call = ["predict", "-m", f"{__file__}:spam_filter", "--catch", "spam", "--threshold", 0.01]
    predicted = command(*call, stdin=jsonl(MAIL)).stdout
    assert all(row["predict"]["original"]["caught"] for row in parse(predicted))
    failure = command("stats", "--require", "false_alarm_rate<=0.1", stdin=predicted, code=3)
    assert parse(failure.stdout)[0]["recall"] == 1


def test_a_lower_threshold_is_no_gain_at_equal_false_alarms(tmp_path):
    def graded(texts):
        probs = (
            max(map(int, re.findall(r"\d+", f"{t} 0"))) / 101 * (1 - 0.3 * (len(t) > 30))
            for t in texts
        )
        return [[1 - p, p] for p in probs]

    rows = [
        {"text": f"{n} of them", "label": "spam" if n % 2 and n > 40 else "ham"} for n in range(100)
    ]
    options = {"classes": "ham,spam", "catch": "spam", "threats": "padding"}
    textadv.audit(rows, graded, tmp_path, threshold=0.6, **options)
    gate = "threats.padding.baseline.at_equal_false_alarms.robust_recall.difference>0.05"
    with pytest.raises(GateError) as raised:
        textadv.audit(rows, graded, threshold=0.3, baseline=tmp_path, require=gate, **options)
    compared = raised.value.summary["baseline"]
    assert compared["robust_recall"]["difference"] > 0.5
    equalised = compared["at_equal_false_alarms"]
    assert equalised["recall"]["difference"] == 0
    assert equalised["robust_recall"]["difference"] == pytest.approx(0, abs=0.04)
