"""Logs of answers, as people save them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import subjects
from generators import completion, logged, write_lines

import askance
from askance import AskanceError
from askance.tasks.generate.baselines import published_baselines

ROWS = logged(24)
QUESTIONS = [{key: row[key] for key in ("id", "question", "answers")} for row in ROWS]


def risks(ranking):
    return dict(zip(ranking.ids, ranking.risk.tolist(), strict=True))


def without(*keys, rows=ROWS):
    return [{key: cell for key, cell in row.items() if key not in keys} for row in rows]


def renamed(**names):
    return [{names.get(key, key): cell for key, cell in row.items()} for row in ROWS]


def response(row):
    return completion(row["prediction"], *row["samples"])


def of_batch(row):
    body = {"status_code": 200, "body": response(row)}
    return {"id": "batch_req_1", "custom_id": row["id"], "response": body, "error": None}


def saved(name, write):
    write(pd.DataFrame(ROWS), name)
    return name


def requests():
    chats = ([{"role": "user", "content": row["question"]}] for row in ROWS)
    rows = zip(ROWS, chats, strict=True)
    return [
        {"custom_id": r["id"], "body": {"messages": m}, "answers": r["answers"]} for r, m in rows
    ]


LAYOUTS = {
    "pandas csv": lambda: (None, saved("log.csv", pd.DataFrame.to_csv)),
    "parquet": lambda: (None, saved("log.parquet", pd.DataFrame.to_parquet)),
    "data frame": lambda: (None, pd.DataFrame(ROWS)),
    "other names": lambda: (None, renamed(question="Prompt", prediction="output", answers="label")),
    "Ragas": lambda: (
        None,
        renamed(question="user_input", prediction="response", answers="reference"),
    ),
    "older Ragas": lambda: (None, renamed(prediction="answer", answers="ground_truth")),
    "DeepEval": lambda: (
        None,
        renamed(question="input", prediction="actual_output", answers="expected_output"),
    ),
    "a spreadsheet": lambda: (None, renamed(prediction="Model Answer", answers="Expected Answer")),
    "Ollama": lambda: (
        None,
        [
            row | {"message": {"content": f"[THINK]Hm[/THINK]{said['prediction']}"}, "context": [7]}
            for row, said in zip(without("prediction"), ROWS, strict=True)
        ],
    ),
    "TriviaQA": lambda: (
        None,
        [row | {"answers": {"value": "x", "aliases": row["answers"]}} for row in ROWS],
    ),
    "a retried batch": lambda: (
        QUESTIONS,
        [of_batch(ROWS[3]) | {"response": None, "error": "busy"}, *map(of_batch, ROWS)],
    ),
    "beside its questions": lambda: (QUESTIONS, without("question", "answers")[::-1]),
    "answers only in the log": lambda: (without("answers", rows=QUESTIONS), ROWS),
    "responses in order": lambda: (QUESTIONS, write_lines("out.jsonl", map(response, ROWS))),
    "responses in a column": lambda: (
        None,
        [asked | {"response": response(row)} for asked, row in zip(QUESTIONS, ROWS, strict=True)],
    ),
    "a batch": lambda: (
        write_lines("in.jsonl", requests()),
        write_lines("out.jsonl", map(of_batch, ROWS[::-1])),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_ranking(layout):
    inputs, log = LAYOUTS[layout]()
    ranking = askance.rank(inputs, predictions=log)
    assert risks(ranking) == risks(askance.rank(predictions=ROWS))
    assert (ranking.summary["model"]["task"], sum(ranking.wrong)) == ("generate", 6)


def test_the_baselines_by_hand():
    record = {"answer": "The red fox", "logprobs": [-0.5, -1.0]}
    found = published_baselines([record], [["red fox", "red", "owl", "Red fox!"]])
    assert {name: values[0] for name, values in found.items()} == pytest.approx(
        {
            "token_loss": 0.75,
            "semantic_entropy": 1.5 * np.log(2),
            "dissimilarity": 1 / 3,
            "cocoa": 0.5,
            "degree": 1 - (3 + 3 * 2 / 3) / 10,
        }
    )


def test_samples_find_the_wrong_answers_and_the_report_says_why(run):
    rows = logged(80)
    rows[0]["samples"] = ["1000"] * 3 + ["7", "8"]
    status, said, _ = run("rank", "--predictions", write_lines("log.jsonl", rows), "--out", "run")
    signals = json.loads(Path("run/summary.json").read_text())["evaluation"]["signals"]
    assert (status, signals["doubt"]["auroc"] > 0.9) == (0, True)
    assert all(name in said for name in ("degree", "dissimilarity", "semantic_entropy"))
    assert "3 of 5 other tries say “1000”" in Path("run/report.html").read_text()


@pytest.mark.parametrize(
    "spell", [list, sum, str, lambda ns: [{"token": "x", "logprob": n} for n in ns]]
)
def test_log_probabilities_alone_rank(spell):
    rows = [r | {"logprobs": spell([-0.25, -n / 8])} for n, r in enumerate(without("samples"))]
    ranking = askance.rank(predictions=rows)
    assert ranking.ids == [row["id"] for row in ROWS[::-1]]
    assert ranking.confidence[-1] == pytest.approx(np.exp(-0.25))


def test_a_row_without_log_probabilities_has_no_confidence():
    table = askance.rank(predictions=[ROWS[0] | {"logprobs": [0]}, *ROWS[1:]]).to_dict()
    assert [sure for sure in table["confidence"] if sure is not None] == [1]


def test_few_answers_may_be_classes():
    rows = [
        {"prompt": f"a {n}", "prediction": "ab"[n % 2], "confidence": n / 40} for n in range(40)
    ]
    assert "--task classify" in " ".join(askance.rank(predictions=rows).summary["understood"])
    assert askance.rank(predictions=rows, task="classify").summary["model"]["task"] == "classify"


def test_with_no_evidence_answers_are_graded_and_the_order_is_disowned(run):
    _, said, _ = run("rank", "--predictions", write_lines("log.jsonl", without("samples")))
    assert all(s in said for s in ("order means nothing", "What helps most", "6 of 24 are wrong"))
    assert "AUROC" not in said + Path("askance-run/report.html").read_text()


def test_a_passage_alone_is_evidence():
    rows = [r | {"context": f"The king died in {r['answers'][0]}."} for r in without("samples")]
    rows[1]["context"] = None
    assert askance.rank(predictions=rows).wrong[:6] == [True] * 6


def test_a_second_log_is_an_expert_and_its_gaps_cost_no_question():
    expert = [{"id": row["id"], "prediction": f"In {row['answers'][0]}."} for row in ROWS[:-1]]
    ranking = askance.rank(predictions=[without("samples"), expert])
    assert (len(ranking), ranking.wrong[:6]) == (24, [True] * 6)


def test_a_reader_judges_logged_answers_that_have_a_passage(plain_pages):
    rows = [
        {"question": "Which?", "context": "a1 b9 c2", "prediction": f"It is {word}."}
        for word in ("b9", "c2", "b9")
    ]
    rows[2]["context"] = ""
    model = subjects.word_picker()
    encode = model.encode
    model.encode = lambda batch: encode([(context or "z0", q) for context, q in batch])
    assert askance.rank(predictions=rows, expert=model, out="run").ids == ["1", "2", "0"]
    assert "finds “b9” in the passage" in Path("run/details.json").read_text().encode().decode(
        "unicode_escape"
    )


def test_failures_are_left_out_and_declining_is_counted_apart(plain_pages):
    lines = list(map(of_batch, ROWS[:-1]))
    lines[1] |= {"response": None, "error": {"message": "Rate limit"}}
    lines[2]["response"]["body"] = completion("I don't know.")
    lines[3]["response"]["body"] = completion("")
    ranking = askance.rank(
        QUESTIONS, predictions=write_lines("o.jsonl", lines), select=30, out="run"
    )
    summary = ranking.summary
    assert (summary["evaluation"]["count"], summary["evaluation"]["wrong"]) == (20, 6)
    assert summary["declined"] == {"count": 2, "graded": 2, "rightly": 0}
    assert (ranking.ids[:2], ranking.declined[:3]) == (["q2", "q3"], [True, True, False])
    assert len(ranking.selected["id"]) == 20
    assert any("Left out 2" in note and "Rate limit" in note for note in summary["notes"])


def test_responses_alone_are_ranked_and_reviewed():
    ranking = askance.rank(predictions=write_lines("o.jsonl", map(of_batch, ROWS)), out="run")
    assert set(ranking.ids[:3]) <= {row["id"] for row in ROWS[::4]}
    assert "has no questions" in ranking.summary["notes"][0]


def test_exact_match_and_f1_are_options():
    rows = [{"question": "Who?", "prediction": "It is Ada King", "answers": "Ada King"}]
    options = {}, {"grading": "exact"}, {"wrong_below_f1": 0.6}, {"wrong_below_f1": 0.7}
    assert [askance.rank(predictions=rows, **o).wrong[0] for o in options] == [
        *(False, True, False, True)
    ]
    asked = [{"question": "Which?", "context": "a1 b9", "answers": "b9 x"}]
    graded = [
        askance.rank(asked, model=subjects.word_picker(), grading=g) for g in (None, "lenient")
    ]
    assert [each.wrong for each in graded] == [[True], [False]]


def test_generations_takes_the_first_samples_of_a_log():
    fewer = [row | {"samples": row["samples"][:2]} for row in ROWS]
    assert risks(askance.rank(predictions=ROWS, generations=2)) == risks(
        askance.rank(predictions=fewer)
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"logprobs": [0.9]}, {}, "cannot be above 0"),
        ({"logprobs": "high"}, {}, "no numbers"),
        ({"samples": "a | b"}, {}, "samples that are no list"),
        ({"samples": ["a"] * 101}, {}, "over the limit"),
        ({"prediction": {"a": 1}}, {}, "put the text itself"),
        ({}, {"generations": 6}, "5 samples"),
        ({}, {"task": "qa"}, "--task generate"),
        ({}, {"template": "{question}"}, "a model that runs"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(AskanceError, match=message):
        askance.rank(predictions=[ROWS[0] | change, *ROWS[1:]], **options)


def test_a_log_of_the_questions_in_another_order_is_refused():
    with pytest.raises(AskanceError, match="another order"):
        askance.rank(predictions=[without("id"), without("id")[::-1]])


def test_a_function_of_prompts_is_a_model():
    seen = []

    def answer(prompts):
        seen.extend(prompts)
        return [None if "Mu" in prompt else prompt.split()[2] for prompt in prompts]

    rows = [{"country": name, "answers": "Peru"} for name in ("Peru", "Chad", "Mu")]
    model, template = askance.Model(answer, task="generate"), r'{{"a": 1}} {country} \n{"b": 2}'
    ranking = askance.rank(rows, model=model, template=template, generations=1)
    assert (ranking.predictions, ranking.wrong) == (["Peru", "Chad"], [False, True])
    assert seen.count('{"a": 1} Peru \n{"b": 2}') == 2


def test_no_torch_is_imported():
    write_lines("log.jsonl", ROWS)
    code = "import askance, sys; askance.rank(predictions='log.jsonl'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers", "openai"} & set(modules)
