"""Selecting, reviewing, learning, estimating, comparing and auditing generated answers."""

import json
from pathlib import Path

import pytest
import reviewing
import subjects
from generators import logged, write_lines

import askance
from askance import AskanceError

pytestmark = pytest.mark.usefixtures("plain_pages")
ROWS = logged(200)
UNLABELLED = [{key: cell for key, cell in row.items() if key != "answers"} for row in ROWS]


def is_wrong(name):
    return int(name[1:]) % 4 == 0


def test_right_and_wrong_alone_teach_a_risk_and_an_accuracy_and_are_kept():
    askance.rank(predictions=UNLABELLED, select=80, for_="accuracy", out="run")
    rows = subjects.read_csv(path := Path("run/selected.csv"))
    subjects.write_csv(
        path, [row | {"decision": "Wrong" if is_wrong(row["id"]) else "right"} for row in rows]
    )
    first = askance.rank(predictions=UNLABELLED, labelled=path, out="run").summary
    labelled = first["labelled"]
    assert (labelled["count"], labelled["wrong"]) == (80, sum(is_wrong(r["id"]) for r in rows))
    assert first["settings"]["by"] == "learned"
    assert labelled["estimate"]["interval"][0] < 0.75 < labelled["estimate"]["interval"][1]
    again = askance.rank(predictions=UNLABELLED, labelled="run/labelled.csv").summary
    assert again["labelled"] == labelled

    mended = [
        r | {"prediction": right["answers"][0]} for r, right in zip(UNLABELLED, ROWS, strict=True)
    ]
    other = askance.rank(predictions=mended, labelled="run/labelled.csv").summary
    assert (other["labelled"]["count"], other["labelled"]["wrong"]) == (80 - labelled["wrong"], 0)
    assert any("on other answers" in note for note in other["notes"])
    assert other["labelled"]["estimate"] is None and "expected_accuracy" not in other


def verdicts(column, right, wrong):
    return [
        {
            "id": r["id"],
            "prediction": r["prediction"],
            column: wrong if is_wrong(r["id"]) else right,
        }
        for r in ROWS[:40]
    ]


def test_verdicts_in_other_words_are_read_or_refused():
    labelled = verdicts("decision", "Correct", "incorrect")
    summary = askance.rank(predictions=UNLABELLED, labelled=labelled).summary["labelled"]
    assert (summary["count"], summary["wrong"]) == (40, 10)
    for marks in (("right", "wrong"), (1, 0)):
        with pytest.raises(AskanceError, match="id and decision"):
            askance.rank(predictions=UNLABELLED, labelled=verdicts("label", *marks))


def test_apply_and_report_take_bare_verdicts():
    labelled, log = verdicts("decision", "right", "wrong"), write_lines("log.jsonl", UNLABELLED)
    fixed = askance.apply(log, decisions=labelled, task="generate", out="fixed")
    assert fixed.summary["relabelled"] == 30
    askance.rank(predictions=log, labelled=labelled, out="before")
    askance.rank(predictions=log, labelled=verdicts("decision", "right", "right"), out="after")
    assert askance.report(["before", "after"]).summary["comparisons"][0]["fixed"] == 10


@pytest.mark.parametrize("is_flat", [False, True])
def test_label_studio_shows_the_answer_and_takes_a_verdict(is_flat):
    export = askance.export(askance.rank(predictions=UNLABELLED, out="run"), top=3)
    assert "$prediction" in export.config
    data, said = [task["data"] for task in export.tasks], ["right", "wrong", "wrong"]
    results = [[{"from_name": "verdict", "value": {"choices": [word]}}] for word in said]
    results[2].append({"from_name": "label", "value": {"text": ["Oslo"]}})
    tasks = [
        {"data": d, "annotations": [{"result": r}]} for d, r in zip(data, results, strict=True)
    ]
    if is_flat:
        tasks = [d | {"verdict": word} for d, word in zip(data, said, strict=True)]
        tasks[2]["label"] = "Oslo"
    Path("done.json").write_text(json.dumps(tasks))
    askance.rank(predictions=UNLABELLED, labelled="done.json", out="again")
    assert [(r["label"], r["wrong"]) for r in subjects.read_csv(Path("again/labelled.csv"))] == [
        *((json.dumps([data[0]["prediction"]]), "0"), ("", "1"), ('["Oslo"]', "1"))
    ]


def test_a_reviewer_says_right_wrong_or_the_answer(page, tmp_path):
    rows = [
        {"question": "Who?", "prediction": "Ada King", "logprobs": [-4 + n]} | {"id": f"q{n}"}
        for n in range(4)
    ]
    rows[0]["context"] = "It was Ada King."
    log = write_lines("log.jsonl", [row | {"question": f"Who, {row['id']}?"} for row in rows])
    reviewing.opened(page, askance.rank(predictions=log, by="confidence", out=tmp_path / "run"))
    assert page.inner_text("#passage mark") == "Ada King"
    reviewing.press(page, "a", "w", "c")
    page.keyboard.type("Ada\n")
    reviewing.press(page, "n")
    assert reviewing.exported(page, tmp_path) == {
        **{"q0": ["Ada King"], "q1": "wrong", "q2": ["Ada"], "q3": []}
    }
    labelled = askance.rank(predictions=log, labelled="peek.json").summary["labelled"]
    assert (labelled["count"], labelled["wrong"]) == (4, 3)
    fixed = askance.apply(log, decisions="peek.json", out="fixed")
    lines = Path("fixed/log.jsonl").read_text().splitlines()
    assert [json.loads(line).get("answers") for line in lines] == [["Ada King"], None, ["Ada"], []]
    assert any("change nothing" in note for note in fixed.summary["notes"])


def test_only_a_generated_answer_can_be_just_wrong():
    log = [{"id": "a", "prediction": "cat", "confidence": 0.5}]
    with pytest.raises(AskanceError, match="for generated answers alone"):
        askance.rank(predictions=log, labelled=[{"id": "a", "decision": "wrong"}])


def test_two_prompts_are_compared():
    def answer(prompts):
        return [
            "I don't know" if p == "Briefly: 2" else p[-1] if ":" in p else "2" for p in prompts
        ]

    rows = [{"question": str(n), "answers": str(n)} for n in range(5)]
    model = askance.Model(answer, task="generate")
    for out, template in (("plain", "{question}"), ("brief", "Briefly: {question}")):
        askance.rank(rows, model=model, template=template, out=out)
    summary = askance.report(["plain", "brief"]).summary
    assert ([summary["comparisons"][0][key] for key in ("fixed", "broke")], summary["notes"]) == (
        [4, 1],
        [],
    )
    askance.rank(rows, model=model, grading="exact", out="exact")
    assert "same --grading" in askance.report(["plain", "exact"]).summary["uncompared"][0]["why"]


def test_logged_experts_find_a_planted_answer_which_apply_mends(page, tmp_path):
    data = [{key: row[key] for key in ("id", "question", "answers")} for row in ROWS[:40]]
    data[5]["answers"] = ["44"]
    path, experts = write_lines("qa.jsonl", data), [UNLABELLED, logged(40, seed=1)]
    audit = askance.audit(path, predictions=experts, out=tmp_path / "audit")
    assert (audit.ids[0], audit.kinds[0], audit.suggested[0]) == ("q5", "wrong_label", "1005")
    assert audit.kinds.count("fine") >= 37
    reviewing.press(reviewing.opened(page, audit), "a")
    askance.apply(path, decisions=reviewing.export(page, tmp_path), out="fixed")
    assert json.loads(Path("fixed/qa.jsonl").read_text().splitlines()[5])["answers"] == ["1005"]
    assert askance.export(audit).tasks[0]["data"]["question"] == data[5]["question"]


def test_a_reader_and_a_generator_audit_together():
    rows = [
        {"question": f"{n}?", "context": "a1 b9", "answers": a} for n, a in enumerate(["b9", "a1"])
    ]
    writer = askance.Model(lambda prompts: ["It is b9."] * len(prompts), task="generate")
    audit = askance.audit(rows, model=[subjects.word_picker(), writer])
    assert (audit.ids, audit.kinds) == (["1", "0"], ["wrong_label", "fine"])
