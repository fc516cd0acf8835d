import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askance.tasks.generate.grading import declines, is_right
from askance.tasks.generate.words import plain_words, question_words


@pytest.mark.parametrize(
    ("prediction", "answer"),
    [
        ("3", "three"),
        ("There are twenty-one of them.", "21"),
        ("two hundred and five", "205"),
        ("2.5 million", "2,500,000"),
        ("the third", "3rd"),
        ("3.0", "3"),
        ("It was won by Wilhelm Rontgen in 1901.", "Wilhelm Conrad Röntgen"),
        ("Obama", "Barack Obama"),
        ("Pat Walshe", "Patrick Walshe"),
        ("Dec 14, 1972", "14 December 1972"),
        ("In 1972.", "14 December 1972"),
        ("the U.S.A.", "USA"),
        ("**Paris**", "paris"),
        ("chlorofluorocarbon", "Chlorofluorocarbons"),
        ("fresh water", "freshwater"),
        ("Yes, it does.", "yes"),
        ("The answer is (B).", "B"),
        ("40 percent", "40%"),
        ("首都是北京。", "北京"),
        ("यह दिल्ली है", "दिल्ली"),
        ("The The", "The The"),
        ("서울입니다", "서울"),
        ("5 kilometres", "5 km"),
        ("It is not true.", "false"),
    ],
)
def test_these_say_the_answer(prediction, answer):
    assert is_right(prediction, ["something else", answer], frozenset())


@pytest.mark.parametrize(
    ("prediction", "answer"),
    [
        ("13", "3"),
        ("3.5", "3"),
        ("-5", "5"),
        ("twenty-one", "one"),
        ("2 million", "2 billion"),
        ("4.2 light-years", "4.37 light-years"),
        ("March 25, 2018", "March 18, 2018"),
        ("George Bush", "George Washington"),
        ("North Korea", "South Korea"),
        ("Australia", "Austria"),
        ("Nigeria", "Niger"),
        ("Ireland", "Iceland"),
        ("Lyon, not Paris", "Paris"),
        ("No, although some say yes.", "yes"),
        ("A good choice is C.", "A"),
        ("C", "C++"),
        ("南京", "北京"),
        ("", "Paris"),
        ("Paris", "?"),
        ("World War I", "World War II"),
        ("Henry VII", "Henry VIII"),
        ("Vitamin C", "Vitamin A"),
        ("carbon monoxide", "carbon dioxide"),
        ("5 miles", "5 km"),
        ("7 pm", "7 am"),
        ("West Virginia", "Virginia"),
        ("Not true", "true"),
        ("She has 3 and gets 5 more. The answer is 6.", "5"),
    ],
)
def test_these_do_not(prediction, answer):
    assert not is_right(prediction, [answer], frozenset())


def test_repeating_the_question_earns_nothing():
    asked = question_words("Which university did she attend?")
    assert not is_right("she attended a university", ["Yale University"], asked)
    assert is_right("Paris", ["Paris"], question_words("Is it Paris or Lyon?"))


def test_only_the_last_question_of_a_long_prompt_counts_as_asked():
    assert question_words("Q: Who? A: Ada\nOslo is cold.\nWhere is it cold?\nA:") == {
        *("where", "is", "it", "cold")
    }


@pytest.mark.parametrize(
    ("answer", "is_declined"),
    [
        (" ", True),
        ("I don’t know.", True),
        ("I'm sorry, but I cannot answer that question.", True),
        ("Based on the passage, the text does not mention it.", True),
        ("Unanswerable", True),
        ("I'm not sure, but I think it is Paris.", False),
        ("Unknown Pleasures", False),
        ("I Don't Like Mondays", False),
        ("No", False),
        ("None", False),
    ],
)
def test_declining(answer, is_declined):
    assert declines(answer) == is_declined


@given(st.text(st.characters() | st.sampled_from("0123456789 ,.-%'"), min_size=1))
def test_any_text_says_itself(text):
    assert is_right(text, [text], frozenset(plain_words(text)))


def test_people_agree(data):
    with gzip.open(data / "generations/evouna-nq.jsonl.gz") as file:
        rows = [row for row in map(json.loads, file) if int(row["id"].split("-")[0]) % 4 == 1]
    agree = [
        is_right(row["prediction"], row["answers"], question_words(row["question"]))
        == row["judged_right"]
        for row in rows
    ]
    assert sum(agree) / len(agree) >= 0.9
