"""Select, label, rank again."""

import numpy as np
import pytest
import subjects
from torch import nn

import askance
from askance import AskanceError

MODEL, INPUTS, LABELS = subjects.overconfident(3000)
ACCURACY = np.mean(INPUTS.argmax(axis=1) == LABELS)


def rank(out=None, **options):
    return askance.rank(INPUTS, **{"model": MODEL, "map_points": 0, "out": out} | options)


def fill_in(folder, count=None, **dialect):
    rows = subjects.read_csv(folder / "selected.csv")
    for row in rows[:count]:
        row["label"] = LABELS[int(row["id"])]
    return subjects.write_csv(folder / "selected.csv", rows, **dialect)


def test_a_sample_gives_an_accuracy_and_a_calibrated_risk_with_no_second_pass(tmp_path):
    model, passes = nn.Identity(), []
    first = rank(tmp_path / "a", model=model, select=400, for_="accuracy")
    rows = subjects.read_csv(tmp_path / "a/selected.csv")
    assert [row["id"] for row in rows] == first.selected["id"]
    assert {row["label"] for row in rows} == {""}
    assert sum(1 / float(row["inclusion_probability"]) for row in rows) == pytest.approx(3000)
    model.register_forward_hook(lambda *_: passes.append(1))
    filled = fill_in(tmp_path / "a", delimiter=";")
    second = rank(tmp_path / "b", model=model, labelled=filled, labels=LABELS)
    assert not passes
    labelled, signals = second.summary["labelled"], second.summary["evaluation"]["signals"]
    low, high = labelled["estimate"]["interval"]
    assert low < ACCURACY < high < low + 0.09
    evidence = labelled["learning"]["cross_validated"]
    assert evidence["learned"]["log_loss"] < evidence["default"]["log_loss"]
    assert signals["learned"]["calibration_error"] < 0.05 < signals["doubt"]["calibration_error"]
    assert second.summary["evaluation"]["count"] == 3000 - 400
    assert f"{labelled['estimate']['accuracy']:.1%}" in (tmp_path / "b/report.html").read_text()


def test_labels_picked_for_risk_give_no_accuracy_until_a_sample_joins_them(tmp_path):
    errors = rank(tmp_path, select=200)
    assert np.mean([INPUTS[int(n)].argmax() != LABELS[int(n)] for n in errors.selected["id"]]) > 0.4
    sample = rank(tmp_path, labelled=fill_in(tmp_path), select=300, for_="accuracy")
    assert sample.summary["labelled"]["estimate"] is None
    assert any("biased" in note for note in sample.summary["notes"])
    assert not set(sample.selected["id"]) & set(errors.selected["id"])
    both = rank(tmp_path, labelled=[tmp_path / "labelled.csv", fill_in(tmp_path)])
    low, high = both.summary["labelled"]["estimate"]["interval"]
    assert (both.summary["labelled"]["count"], low < ACCURACY < high) == (500, True)
    assert rank(labelled=tmp_path / "labelled.csv").summary["labelled"] == both.summary["labelled"]
    alone = rank(labelled=tmp_path / "selected.csv").summary
    assert alone["labelled"]["estimate"] is None
    assert any("pass labelled.csv" in note for note in alone["notes"])


def kept_labels(folder):
    return {r["id"]: r["label"] for r in subjects.read_csv(folder / "labelled.csv") if r["label"]}


@pytest.mark.parametrize("overwrite", [False, True])
def test_one_command_again_and_again_only_adds_labels(tmp_path, overwrite, plain_pages):
    options = {"labelled": tmp_path / "selected.csv", "select": 10, "overwrite": overwrite}
    picked = rank(tmp_path, select=10).selected["id"]
    for count in (10, 20, 30):
        fill_in(tmp_path)
        first, second = rank(tmp_path, **options), rank(tmp_path, **options)
        assert kept_labels(tmp_path) == {name: str(LABELS[int(name)]) for name in picked}
        assert (first.selected, second.summary["labelled"]["count"]) == (second.selected, count)
        picked += second.selected["id"]


def test_a_later_label_holds_and_only_a_real_conflict_is_listed(tmp_path):
    rank(tmp_path, labelled={0: "a", 1: "b", 2: "c"}, classes=list("abcd"))
    again = rank(tmp_path, labelled={0: 0, 1: "D", 2: None}, classes=list("abcd"))
    assert kept_labels(tmp_path) == {"0": "0", "1": "D", "2": "c"}
    (conflict,) = subjects.read_csv(tmp_path / "conflicts.csv")
    assert (conflict["id"], conflict["earlier"], conflict["later"]) == ("1", "b", "D")
    assert again.summary["labelled"]["conflicts"] == [conflict]


def test_labels_outside_a_sample_stay_and_those_of_other_inputs_are_set_aside(tmp_path):
    rank(tmp_path, labelled=dict.fromkeys(range(50), 1))
    sampled = rank(tmp_path, labelled={50: 1}, sample=100, overwrite=True)
    assert (len(kept_labels(tmp_path)), sampled.summary["labelled"]["count"] < 9) == (51, True)
    options = {"model": MODEL, "map_points": 0, "overwrite": True}
    other = askance.rank(INPUTS + 1, labelled={7: 2}, out=tmp_path, **options)
    assert (kept_labels(tmp_path), len(kept_labels(tmp_path / "earlier/2"))) == ({"7": "2"}, 51)
    assert "held labels of other inputs" in other.summary["notes"][0]


def test_labels_outlast_the_deletion_of_most_labelled_rows_and_a_rerun_adds_no_conflict(tmp_path):
    rows = [{"id": f"r{n}", "logits": INPUTS[n]} for n in range(20)]
    options = {"model": MODEL, "map_points": 0, "overwrite": True, "out": tmp_path}
    files = [{f"r{n}": 1 for n in range(10)}, {"r9": 2}]
    for _ in range(2):
        assert (
            len(askance.rank(rows, labelled=files, **options).summary["labelled"]["conflicts"]) == 1
        )
    passed = askance.rank(rows[6:], model=MODEL, labelled=tmp_path / "labelled.csv")
    askance.rank(rows[6:], labelled={"r19": 0}, **options)
    assert (passed.summary["labelled"]["count"], len(kept_labels(tmp_path))) == (4, 5)


def test_labels_follow_their_inputs_and_are_refused_on_others():
    table = filled_sample()
    moved = askance.rank(INPUTS[::-1], model=MODEL, labelled=table)
    assert moved.summary["labelled"]["wrong"] == rank(labelled=table).summary["labelled"]["wrong"]
    with pytest.raises(AskanceError, match="is about other data"):
        askance.rank(INPUTS + 1, model=MODEL, labelled=table)


def test_a_half_filled_sample_counts_while_its_strata_can_be_sized(tmp_path):
    rank(tmp_path, select=300, for_="accuracy")
    rows = subjects.read_csv(fill_in(tmp_path, 150))
    whole, bare = rank(labelled=rows).summary, [row | {"stratum_size": ""} for row in rows]
    assert (whole["labelled"]["estimate"]["labels"], whole["notes"]) == (150, [])
    for same in (bare, [row | {"inclusion_probability": "0.0"} for row in rows[:150]]):
        interval = rank(labelled=same).summary["labelled"]["estimate"]["interval"]
        assert interval == pytest.approx(whole["labelled"]["estimate"]["interval"])
    assert "keep every row" in rank(labelled=bare[:150]).summary["notes"][0]


def test_rounds_that_stop_part_of_the_way_all_count(tmp_path):
    files = []
    for purpose, count in [("errors", 50), ("accuracy", 150), ("errors", 200), ("accuracy", 100)]:
        rank(tmp_path, labelled=files, select=300, for_=purpose)
        files = [*tmp_path.glob("labelled.csv"), fill_in(tmp_path, count)]
    assert rank(labelled=files).summary["labelled"]["estimate"]["labels"] == 250


def filled_sample(**options):
    table = rank(select=100, for_="accuracy", **options).selected
    return table | {"label": [LABELS[int(name)] for name in table["id"]]}


def test_independent_samples_combine_with_no_files():
    first, second = filled_sample(), filled_sample(seed=1)
    estimate = rank(labelled=[first, second]).summary["labelled"]["estimate"]
    assert estimate["labels"] == len({*first["id"], *second["id"]})


def test_labels_of_other_inputs_or_of_mistakes_alone_are_pointed_out():
    table = filled_sample()
    other = askance.rank(INPUTS[::-1], model=MODEL, labelled=table | {"fingerprint": [""] * 100})
    assert "these are labels of other inputs" in other.summary["notes"][0]
    pairs = zip(table["label"], table["prediction"], strict=True)
    table["label"] = [
        "" if str(label) == said and n % 2 else label for n, (label, said) in enumerate(pairs)
    ]
    assert any("left at random" in note for note in rank(labelled=table).summary["notes"])


def test_bare_predictions_are_matched_to_named_labels_or_refused():
    traces = {"traces": INPUTS, "predictions": INPUTS.argmax(axis=1)}
    options = {"reference": traces, "labelled": dict(enumerate(np.array(list("abcd"))[LABELS]))}
    named = askance.rank(traces, classes=list("abcd"), **options).summary["labelled"]
    assert named["estimate"]["accuracy"] == pytest.approx(ACCURACY)
    with pytest.raises(AskanceError, match="No label is spelled as any prediction"):
        askance.rank(traces, **options)


def test_too_few_labels_fall_back_and_say_so():
    ranking = rank(labelled={str(row): LABELS[row] for row in range(20)})
    assert (ranking.summary["settings"]["by"], ranking.ids) == ("doubt", rank().ids)
    assert "too few to learn" in ranking.summary["notes"][0]


def test_a_filled_in_file_is_never_lost(tmp_path):
    rank(tmp_path, select=50)
    work = fill_in(tmp_path).read_bytes()
    rank(tmp_path, select=50, overwrite=True)
    assert (tmp_path / "earlier/1/selected.csv").read_bytes() == work


def test_questions_are_selected_whole_and_answered_in_the_label_column(qa_folder, tmp_path):
    questions = [row | {"id": f"={row['id']}", "answers": None} for row in subjects.questions(60)]
    askance.rank(questions, model=qa_folder, select=60, for_="accuracy", out=tmp_path)
    rows = subjects.read_csv(tmp_path / "selected.csv")
    assert {row["context"] for row in rows} == {row["context"] for row in questions}
    for number, row in enumerate(rows):
        row["label"] = f"The {row['prediction'].upper()}" if number % 4 else "something else"
    filled = subjects.write_csv(tmp_path / "selected.csv", rows)
    summary = askance.rank(questions, model=qa_folder, labelled=filled, out=tmp_path).summary
    assert summary["labelled"]["estimate"]["interval"] == [0.75, 0.75]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labelled": {"x9": 1}}, "x9, which are not among the inputs"),
        ({"labelled": {"0": "zebra"}}, "zebra"),
        ({"labelled": [{"id": 0, "label": 1}, {"id": 0, "label": 2}]}, "again, differently"),
        ({"labelled": [{"id": 0, "label": 1, "inclusion_probability": 7}]}, "up to 1"),
        ({"labelled": [{"id": 0, "verdict": 1}]}, "need an id and a label"),
        ({"for_": "accuracy"}, "add --select"),
        ({"select": 5, "for_": "fun"}, "'fun' is unknown"),
    ],
)
def test_bad_labels_get_a_remedy(options, message):
    with pytest.raises(AskanceError, match=message):
        rank(**options)
