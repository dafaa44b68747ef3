"""Victims that give only their label."""

import itertools

import keyword_victim
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import NAMES, names
from shell import KEYWORDS, REVIEWS, applied, rows_of

import textadv
from textadv.errors import UsageError

ROWS = rows_of(REVIEWS)[:12]


def swaps_of(count):
    """Each of the words w0, w1, ... may become w0a, w0b, and so on."""

    def swaps(text):
        start = 0
        for word in text.split(" "):
            yield from ((start, start + len(word), word + "abcdefgh"[n]) for n in range(count))
            start += len(word) + 1

    return swaps


def words(count):
    return " ".join(f"w{number}" for number in range(count))


def summing(weights, margin, seen=None):
    def function(texts):
        (seen if seen is not None else []).extend(texts)
        sums = (sum(weights.get(word, 0) for word in text.split()) for text in texts)
        return ["flipped" if total >= margin else "kept" for total in sums]

    return function


def attack_on(text, function, **options):
    (row,) = textadv.attack([text], function, **options)
    return row["attack"]


@settings(max_examples=20)
@given(st.lists(st.integers(-2, 3), min_size=8, max_size=8), st.integers(1, 8), st.integers(1, 4))
def test_on_a_short_text_it_fails_only_if_nothing_flips(effects, margin, most):
    weights = dict(zip([f"w{n}{end}" for n in range(4) for end in "ab"], effects, strict=True))
    best = sorted((max(0, *effects[n : n + 2]) for n in range(0, 8, 2)), reverse=True)
    needed = next((n for n, s in enumerate(itertools.accumulate(best), 1) if s >= margin), 99)
    function = summing(weights, margin)
    attack = attack_on(words(4), function, edits=swaps_of(2), max_edits=most)
    if needed > most:
        assert (attack["status"], attack["reason"]) == (
            *("failed", "max-edits" if most < 4 else "exhausted"),
        )
    else:
        assert len(attack["edits"]) == needed
        assert function([applied(words(4), attack["edits"])]) == ["flipped"]


def test_among_many_words_it_finds_the_few_that_matter_within_its_queries():
    seen, weights = [], {"w3b": 1, "w17c": 1, "w31a": 1}
    model = textadv.load_model(summing(weights, 3, seen))
    seen.clear()
    attack = attack_on(words(40), model, edits=swaps_of(3))
    assert {edit["new"] for edit in attack["edits"]} == weights.keys()
    assert attack["queries"] == len(seen) == len(set(seen)) + 1 <= 1000
    assert "method:hard-label" in attack["signature"] and "max-queries:1000" in attack["signature"]
    assert attack == attack_on(words(40), model, edits=swaps_of(3))
    assert attack["queries"] != attack_on(words(40), model, edits=swaps_of(3), seed=1)["queries"]


@pytest.mark.parametrize("most", [1, 2, 9, 60])
def test_a_search_that_is_cut_short_is_undecided(most):
    attack = attack_on(words(10), summing({}, 1), edits=swaps_of(3), max_queries=most)
    assert (attack["status"], attack["reason"]) == ("undecided", "max-queries")
    assert attack["queries"] <= most


def test_a_guide_finds_what_chance_would_not():
    weights = {"w1h": 1, "w5g": 1, "w8f": 1, "w9a": 1}

    def guide(texts):
        sums = [sum(weights.get(word, 0) for word in text.split()) for text in texts]
        return [[0.9 - total / 10, 0.1 + total / 10] for total in sums]

    options = {"edits": swaps_of(8), "max_queries": 150}
    assert attack_on(words(12), summing(weights, 4), **options)["status"] == "undecided"
    guided = attack_on(words(12), summing(weights, 4), guide=guide, **options)
    assert len(guided["edits"]) == 4 and "|guide:function@" in guided["signature"]


def test_a_word_model_may_guide_and_the_judge_still_rules(cnn):
    rows = list(textadv.attack(ROWS[:6], names, guide=str(cnn), max_queries=100))
    found = [row["attack"] for row in rows if row["attack"]["status"] == "success"]
    assert found and all(attack["validity"] >= 0.6 for attack in found)


def test_a_check_and_a_target_hold():
    def function(texts):
        return ["c" if "w2b" in text else "b" if "a" in text else "none" for text in texts]

    assert attack_on(words(3), function, edits=swaps_of(2), target="c")["text"] == "w0 w1 w2b"
    assert attack_on(words(2), function, edits=swaps_of(2), target="c")["reason"] == "goal-unmet"
    check = lambda original, texts: [text.startswith("w0 w1 ") for text in texts]  # noqa: E731
    assert attack_on(words(3), function, edits=swaps_of(1), check=check)["text"] == "w0 w1 w2a"


@pytest.mark.parametrize(
    ("answer", "options", "prob"),
    [
        (lambda name: name, {}, None),
        (lambda name: {"label": name.upper()}, {}, None),
        (NAMES.index, {"classes": NAMES}, None),
        (lambda name: name == "positive", {"classes": NAMES}, None),
        (lambda name: f"LABEL_{NAMES.index(name)}", {"classes": NAMES}, None),
        (lambda name: [int(name == own) for own in NAMES], {"classes": NAMES}, 1),
    ],
)
def test_it_is_chosen_by_itself_and_breaks_what_steepest_breaks(answer, options, prob):
    def function(texts):
        return list(map(answer, names(texts)))

    more = {"synonyms": "wordnet", "max_queries": 150, "limit": 4}
    rows = [row["attack"] for row in textadv.attack(ROWS, function, **options, **more)]
    known = [row["attack"] for row in textadv.attack(ROWS, KEYWORDS, method="steepest", **more)]
    assert [len(row["edits"]) for row in rows] == [len(row["edits"]) for row in known] != [0] * 4
    assert {(row["method"], row["before"]["prob"]) for row in rows} == {("hard-label", prob)}


def test_numbers_find_a_class_only_where_there_are_two(capsys):
    assert attack_on({"text": "good", "label": 1}, names, max_edits=0)["gold"] == "positive"
    assert "taking 0 for negative" in capsys.readouterr().err
    row = {"text": "good", "label": "mixed", "label_index": 0}
    assert attack_on(row, names, max_edits=0)["reason"] == "misclassified"
    with pytest.raises(UsageError, match="--classes"):
        attack_on({"text": "w0", "label": 1}, summing({}, 1), edits=swaps_of(1))


@pytest.mark.parametrize(
    ("other", "options"),
    [(None, {}), ("I am sorry, but I cannot classify that.", {}), ("x", {"classes": "a,b"})],
)
def test_no_class_is_no_flip(other, options):
    def function(texts):
        return [other if "w0a" in text else "a" for text in texts]

    attack = attack_on(words(2), function, edits=swaps_of(1), **options)
    assert (attack["status"], attack["reason"], attack["no_class"]) == ("undecided", "no-class", 2)


@pytest.mark.parametrize("method", ["geometry", "steepest", "pwws"])
def test_a_method_that_needs_scores_claims_no_robustness(method, capsys):
    function = summing({"w0a": 1, "w1a": 1}, 2)
    attack = attack_on(words(3), function, edits=swaps_of(2), method=method, max_edits=1)
    assert attack["reason"] == "no-signal" and "steers by scores" in capsys.readouterr().err


def test_what_needs_scores_is_refused():
    with pytest.raises(UsageError, match="--min-confidence"):
        textadv.attack([], names, min_confidence=0.9)
    with pytest.raises(UsageError, match="detect needs probabilities"):
        textadv.detect([], names, calibrate=["good"] * 30)
    with pytest.raises(UsageError, match="--guide belongs"):
        textadv.attack([], keyword_victim.predict, guide=KEYWORDS)
