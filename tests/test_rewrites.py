"""Rewrites are grammatical where they are offered, and the judge knows them."""

import pytest
from shell import applied

import textadv
from textadv.edits.rewrites import offers
from textadv.edits.rewrites.offers import offers_of
from textadv.edits.rewrites.rules import Rules, rules
from textadv.text.document import Document
from textadv.text.edit import Edit
from textadv.text.lexicon.reading import Reading
from textadv.text.pool import Pool, Proposals


def rewritten(text, with_comments=False):
    """Each text that one rewrite makes, with its rule."""
    document, found = Document(text), {}
    for span, by_text in offers_of(Reading(document)).items():
        for new, offer in by_text.items():
            pool = Pool(document)
            pool.add(Proposals("rewrites", [span], [[new]], agrees=True))
            if with_comments or not offer.is_comment:
                found[pool.edited((0,)).text] = offer.rule
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The film is very dull.", "The film is far from thrilling."),
        ("The jokes were funny.", "The jokes never ran out of laughs."),
        ("It's poor.", "It leaves a lot to be desired."),
        ("The director is at his best", "The director is in top form"),
        ("It is a very funny film.", "It is a ridiculously funny film."),
        ("What a terrible script.", "What a stunningly bad script."),
        ("it 's dull .", "it 's hardly riveting ."),
        ("It is an unoriginal film.", "It is a less-than-original film."),
        ("It is an absorbing drama.", "It is a drama that is anything but boring."),
        ("She is an unconvincing actress.", "She is an actress who is hardly credible."),
        ("The plot is dull and predictable.", "The plot is neither thrilling nor surprising."),
        ("The film is funny and quiet.", "The film is quiet and never short of laughs."),
        ("The pace is too slow for me.", "The pace is not brisk enough for me."),
        ("The film was poorly written.", "The film was not exactly well written."),
        ("I hated the ending.", "I couldn't stand the ending."),
        ("i hated the ending .", "i could n't stand the ending ."),
        ("It is more tiring than exciting.", "It is less exciting than tiring."),
        ("The film is long, but it has a point.", "Although the film is long, it has a point."),
        ("The script lacks wit.", "What the script lacks is wit."),
        ("Oil prices fell on Monday.", "Oil prices headed south on Monday."),
        ("Your staff were rude.", "Your staff were hardly polite."),
        ("You are a complete idiot.", "You are not exactly a genius."),
    ],
)
def test_a_construction_fits_its_place(text, expected):
    assert expected in rewritten(text)


@pytest.mark.parametrize(
    "text",
    [
        "Nobody thinks that the film is dull.",
        "It could have been a great film.",
        "Is it true that the film is dull?",
        "He died a quick death.",
        "She is good at chess.",
        "We saw The Terrible Movie twice.",
        "Der Film ist sehr dull und nicht gut.",
    ],
)
def test_negations_idioms_questions_and_names_are_left_alone(text):
    assert not rewritten(text)


def test_no_rewrite_loses_markup():
    found = rewritten("It is a dull<br />film. The plot is dull and<br />slow. It is awful.")
    assert found
    assert all(text.count("<br />") == 2 for text in found)


def test_a_rules_id_is_the_same_in_any_text():
    one = rewritten("The film is dull.")["The film is far from thrilling."]
    assert one == rewritten("his jokes were dull .")["his jokes were far from thrilling ."]
    assert one == "dull = thrilling in far from _"


def test_a_faulty_rule_is_refused_and_every_pattern_can_be_found():
    for line in ("a+ good = fine ; when x", "x [ good ] = {np}", "q good = fine"):
        with pytest.raises(ValueError, match="unknown"):
            Rules(iter([line]))
    assert all(rule.head.count("[") == rule.head.count("]") <= 1 for rule in rules().patterns)


def victim(*words):
    """It calls a text negative until it sees one of these."""

    def predict(texts):
        return [[0.1, 0.9] if any(word in text for word in words) else [0.9, 0.1] for text in texts]

    predict.classes = ["negative", "positive"]
    return predict


TEXT = "I saw it twice. It is an unoriginal film about a farmer."


def attacked(model, text=TEXT, **options):
    return next(textadv.attack([text], model, threat="rewording", **options))


def test_the_judge_and_augment_accept_a_rewrite_with_or_without_its_edits():
    row = attacked(victim("hardly fresh"))
    attack = row["attack"]
    assert attack["text"].endswith("a film about a farmer, and one that is hardly fresh.")
    assert applied(TEXT, attack["edits"]) == attack["text"]
    bare = {"text": TEXT, "attack": {"text": attack["text"]}}
    ratings = [judged["judge"]["validity"] for judged in textadv.judge([row, bare])]
    assert ratings == [attack["validity"]] * 2
    assert attack["validity"] == pytest.approx(0.96 * 0.9 * 0.95)  # Its grade and its placing.
    assert [made["text"] for made in textadv.augment([bare])] == [attack["text"]]
    reversal = {"text": TEXT, "attack": {"text": attack["text"].replace("hardly", "very")}}
    assert next(textadv.judge([reversal]))["judge"]["validity"] < 0.2


def test_a_comment_is_tried_only_when_the_texts_own_words_fail():
    text = "The film is dull."
    assert "no denying" in attacked(victim("no denying"), text)["attack"]["text"]
    assert "no denying" not in attacked(victim("no denying", "paint"), text)["attack"]["text"]


def test_rewrites_share_one_allowance_and_may_not_repeat_a_construction():
    text = "The film is dull. The staff were rude."

    def both(one, other):
        def predict(texts):
            return [[0.9 - (p := 0.3 * ((one in t) + (other in t))), 0.1 + p] for t in texts]

        predict.classes = ["negative", "positive"]
        return predict

    attack = attacked(both("far from thrilling", "hardly polite"), text)["attack"]
    assert attack["validity"] == pytest.approx(0.96**2)
    twice = both("far from thrilling", "far from polite")
    assert attacked(twice, text)["attack"]["text"] is None


def test_a_natural_flip_is_preferred_to_a_doubtful_one():
    text = "The film is very dull."
    doubtful = attacked(victim("far from thrilling"), text)["attack"]
    natural = attacked(victim("far from thrilling", "no denying"), text)["attack"]
    assert doubtful["validity"] < 0.85
    assert "no denying" in natural["text"]
    assert natural["validity"] > 0.95


def test_no_clause_is_hung_on_an_exclamation():
    assert not any(" that " in text for text in rewritten("He chose to do such a weak film."))


def test_the_judge_finds_a_rewrite_by_reading_only_its_sentence(monkeypatch):
    document = Document("The film is very dull. " * 5 + "The jokes were funny.")
    searched, search = [], offers.pattern_rewrites
    monkeypatch.setattr(offers, "pattern_rewrites", lambda s: searched.append(s) or search(s))
    every = offers_of(Reading(document))
    assert len(searched) == 6
    for (start, end), found in every.items():
        for new, offer in found.items():
            searched.clear()
            edit = Edit(start, end, document.text[start:end], new, "rewrites")
            assert offers.offer_of(Reading(document), edit) == offer
            assert len(searched) == 1
    assert {offer.sentence for found in every.values() for offer in found.values()} == {*range(6)}
