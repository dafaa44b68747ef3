import pytest
from shell import KEYWORDS, jsonl, parse, textadv

import textadv as library
from textadv.edits.synonyms import load_synonyms
from textadv.errors import UsageError
from textadv.language.document import Document


def offered(text, tiers=None, source="natural"):
    document, found = Document(text), {}
    for tier in list(load_synonyms(source, None).tiers(document, len(document.words)))[:tiers]:
        for (start, end), new in zip(tier.spans, tier.new, strict=True):
            found.setdefault(text[start:end], set()).update(new)
    return {old: new for old, new in found.items() if new}


def test_inflection_is_kept_and_names_are_left_alone():
    found = offered("Ada Stone gives a moving performance and I loved the songs.")
    assert "adored" in found["loved"]
    assert all(word.endswith("ed") for word in found["loved"])
    assert all(word.endswith("s") for word in found["songs"])
    assert "touching" in found["moving"]
    assert not {"Ada", "Stone", "a", "and", "I", "the"} & found.keys()
    assert "screwed" not in found["loved"]


def test_no_negations_numbers_antonyms_or_phrases():
    found = offered("It is not good, never bad, and two of the 3 special effects look awful.")
    assert not {"not", "never", "two", "3", "special", "effects", "is"} & found.keys()
    assert "bad" not in found["good"]
    assert not any("_" in word or " " in word for words in found.values() for word in words)


def test_the_part_of_speech_follows_the_context():
    assert "movie" in offered("We saw the film again.")["film"]
    assert "movie" not in offered("They film the birds.").get("film", ())
    assert "silence" not in offered("It is a quiet, modest film.")["quiet"]
    assert "like" not in offered("It tastes like a lemon.")


def test_a_long_text_is_spared_the_loosest_synonyms():
    sentence = "The big car had a strange problem. "
    assert offered(sentence) != offered(sentence, tiers=2)
    assert offered(sentence * 21) == offered(sentence, tiers=2)


def test_the_default_mends_the_article_without_counting_it():
    (row,) = parse(textadv("attack", "-m", KEYWORDS, "--text", "a charming film.").stdout)
    assert row["attack"]["text"] == "an enchanting film."
    (edit,) = row["attack"]["edits"]
    assert edit["agreement"] == [{"start": 0, "end": 1, "old": "a", "new": "an"}]


def test_own_lists_in_another_language(tmp_path):
    path = tmp_path / "de.jsonl"
    rows = [{"word": "Schön", "synonyms": ["hübsch", "sehr gut", "schön"]}]
    path.write_text(jsonl([*rows, {"word": "schön", "synonyms": ["nett"]}]))
    assert offered("Das ist SCHÖN.", source=str(path)) == {"SCHÖN": {"hübsch", "nett", "sehr gut"}}


def test_own_lists_hold_phrases_on_either_side(tmp_path):
    lists = [{"word": "not  bad", "synonyms": ["good"]}, {"word": "bad", "synonyms": ["no good"]}]
    (path := tmp_path / "lists.jsonl").write_text(jsonl(lists))
    assert offered("Not bad.", source=str(path)) == {"Not bad": {"good"}, "bad": {"no good"}}
    assert offered("not<br />bad", source=str(path)) == {"bad": {"no good"}}


@pytest.mark.parametrize("content", ["", "{", '{"word": "a", "synonyms": "b"}', '{"text": "a"}'])
def test_bad_lists_are_refused(content, tmp_path):
    (tmp_path / "lists").write_text(content)
    with pytest.raises(UsageError, match="lists"):
        load_synonyms(str(tmp_path / "lists"), None)


def test_fluency_drops_what_does_not_fit_and_a_users_mask_stays_text(tmp_path):
    def prefers_screw(texts):
        return [
            [0.1, 0.9]
            if "loved" in t
            else [0.9 if "screw" in t else 0.6, 0.1 if "screw" in t else 0.4]
            for t in texts
        ]

    (path := tmp_path / "lists").write_text(
        jsonl([{"word": "loved", "synonyms": ["enjoyed", "screw"]}])
    )
    texts = ["I loved every minute of it.", "I loved every minute of [MASK] it."]
    for fluency, word in [(None, "screw"), ("distilbert/distilbert-base-uncased", "enjoyed")]:
        rows = library.attack(texts, prefers_screw, synonyms=path, fluency=fluency)
        assert [row["attack"]["text"] for row in rows] == [t.replace("loved", word) for t in texts]


def test_fluency_needs_a_masked_model(transformer):
    with pytest.raises(UsageError, match="not a masked language model"):
        library.attack([], KEYWORDS, fluency=transformer("bert"))
