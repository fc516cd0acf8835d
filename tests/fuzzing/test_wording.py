"""Text mutants that keep the meaning."""

import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import askance
from askance import AskanceError
from askance.core.words import split_words
from askance.fuzzing.texts import KINDS, Texts, edit_distance
from askance.fuzzing.wording.edits import EDITS, USUAL_KINDS
from askance.fuzzing.wording.paper import synonyms
from askance.fuzzing.wording.sentence import Sentence
from askance.wordnet.wording import is_offensive


def variants(kind, text, is_question=False):
    edits = EDITS[kind](Sentence(text, is_question))
    return {text[:start] + new + text[end:] for start, end, new in edits}


def mutants(text, kinds=USUAL_KINDS, count=150, **options):
    space = Texts(np.array([text], object), 0.2, kinds, **options)
    owners = np.zeros(count, int)
    return set(space.mutate(owners, space.originals[owners], np.random.default_rng(0))) - {text}


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("synonym", "I like these movies", {"I like these films"}),
        ("synonym", "It is an attorney", set()),
        ("synonym", "He is a movie star", set()),
        ("spelling", "The Color of its colors", {"The Color of its colours"}),
        ("contraction", "It is good", {"It's good"}),
        ("contraction", "I'm sure it's been so", {"I am sure it's been so"}),
        ("contraction", "We do not know what it is", set()),
        ("punctuation", "It is good.", {"It is good", "It is good ."}),
        ("addition", "It is", {"- It is", "And it is", "Anyway, it is"}),
        ("addition", "Le repas était très bon", {"- Le repas était très bon"}),
        ("addition", "Ann Lee", {"- Ann Lee", "And Ann Lee", "Anyway, Ann Lee"}),
        ("typo", "a super one", {"a supeer one"}),
    ],
)
def test_each_kind_by_hand(kind, text, expected):
    assert variants(kind, text) == expected


def test_names_are_swapped_only_on_request():
    assert "I met Amara in Paris" in variants("name", "I met Mary in Paris")
    assert all("mary" in each.lower() for each in mutants("I met Mary in Paris"))


def test_negations_numbers_and_what_is_asked_never_change():
    text = "I never wanted twenty or 1,500 movies, didn't   I, nothing at a@b.example\nwithout it"
    found = mutants(text, list(EDITS))
    fixed = ["never", "twenty", "1,500", "didn't   ", "nothing", "a@b.example\nwithout"]
    assert len(found) > 10 and all(word in each for each in found for word in fixed)
    asked = mutants("In which country was Albert Einstein working", list(EDITS), are_questions=True)
    assert asked and all("which country" in each for each in asked)
    assert all("Albert Einstein" in each for each in asked)


@pytest.mark.parametrize(
    "text", ["Этот фильм совсем не плохой", "这部电影不是很好看。", "यह फिल्म बहुत शानदार नहीं है।"]
)
def test_mutants_stay_in_their_script(text):
    found = mutants(text)
    assert found and not any(re.search("[A-Za-z]", each) for each in found)
    negation = next(word for word in ("не", "不", "नहीं") if word in text)
    assert all(each.count(negation) == text.count(negation) for each in found)
    assert not any(unicodedata.category(word[0])[0] == "M" for f in found for word in f.split())


def test_no_kind_brings_in_a_slur_or_an_obscenity():
    assert all(map(is_offensive, ["Paddy", "wops", "shitty"])) and not is_offensive("film")
    assert "mick" not in synonyms("Mickey") and "whitey" not in synonyms("honkey")
    assert "shit" not in synonyms("stool") and "dung" in synonyms("droppings")
    assert not any("paddy" in each for each in mutants("Mickey the Irishman", KINDS))


@given(
    st.text(st.characters() | st.sampled_from(" '.?"), max_size=60)
    | st.just("It is a great movie " * 9)
)
def test_any_text_gives_mutants_within_the_radius(text):
    words = split_words(text)
    for each in mutants(text, KINDS, count=12):
        assert edit_distance(words, split_words(each)) <= max(1, 0.2 * len(words))


def keyword_model():
    def good(texts):
        return np.array([0.9 if "wonderful" in text else 0.1 for text in texts])

    return askance.Model(good, classes=["bad", "good"])


TEXTS = ["It is a wonderful movie about a dog.", "We had a wonderful evening there", "It is dull"]


def test_failures_name_their_kind_and_the_word_that_they_lean_on(tmp_path):
    run = askance.fuzz(TEXTS, model=keyword_model(), mutations="Typos,punctuation", out=tmp_path)
    kinds = run.summary["mutations"]
    assert run.to_dict()["mutation"] == ["typo", "typo"] and list(kinds) == ["typo", "punctuation"]
    assert kinds["typo"]["failure_rate"] > 0 == kinds["punctuation"]["failure_rate"]
    assert run.summary["fragile"] == [{"by": "word", "part": "wonderful", "share": 1}]
    assert "Which kinds of change" in (tmp_path / "report.html").read_text()
    paper = askance.fuzz(TEXTS, model=keyword_model(), strategy="paper", radius=0.5, budget=200)
    assert set(paper.summary["mutations"]) == {"substitute", "insert", "swap", "drop"}


def test_a_checker_leaves_out_what_says_something_else():
    def entails(pairs):
        return np.array([0.99 if a.lower() == b.lower() else 0.01 for a, b in pairs])

    checker = askance.Model(entails, classes=["other", "ENTAILMENT"])
    run = askance.fuzz(TEXTS, model=keyword_model(), checker=checker)
    assert run.to_dict()["mutation"] == ["case", "case"]
    with pytest.raises(AskanceError, match="none is entailment"):
        askance.fuzz(
            TEXTS, model=keyword_model(), checker=askance.Model(entails, classes=["a", "b"])
        )


def test_mutants_that_the_encoder_cannot_read_are_left_out():
    def strict(texts):
        if any(text != text.lower() for text in texts):
            raise ValueError("substring not found")
        return np.array([0.9 if "wonderful" in text.split() else 0.1 for text in texts])

    model, texts = askance.Model(strict, task="classify"), [text.lower() for text in TEXTS]
    run = askance.fuzz(texts, model=model, mutations="case,typo")
    assert run.to_dict()["mutation"] == ["typo", "typo"] and list(run.summary["mutations"]) == [
        "typo"
    ]
    assert any("raised an error on" in note for note in run.summary["notes"])
    assert not askance.fuzz(texts, model=model, mutations="case", max_failures=0).passed
