"""Tables of numbers, categories, dates and gaps, in every job."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from reviewing import export, opened, press
from tabular import loans, notes, pipeline

import askance
from askance import AskanceError

LOANS = loans()
FEATURES = LOANS.drop(columns="label")
TYPED = pd.DataFrame(
    {
        "small": np.array([1, 2, 3], "int8"),
        "counted": pd.array([2**60 + 1, None, 3], "Int64"),
        "half": np.array([0.1, np.nan, 2], "float32"),
        "size": pd.Categorical(["m", None, "s"], ["s", "m", "l"], ordered=True),
        "code": pd.Categorical([5, 7, 5]),
        "word": ["a", None, "b"],
        "is": [True, False, True],
        "when": pd.to_datetime(["2020-01-01 10:00", None, "2021-03-04 00:00"]),
        "zoned": pd.date_range("2020-01-01", periods=3, tz="Europe/Paris"),
        "day": [datetime.date(2020, 1, n) for n in (1, 2, 9)],
    }
)


def watching(seen, score=lambda frame: np.full(len(frame), 0.3)):
    def function(frame):
        seen.append(frame)
        return score(frame)

    return askance.Model(function, classes=["no", "yes"])


def received(inputs):
    askance.rank(inputs, model=watching(seen := []))
    return max(seen, key=len)


@pytest.mark.parametrize(
    "frame",
    [
        TYPED,
        TYPED[["small", "code", "is"]],
        pd.DataFrame(np.eye(3)),
        pd.DataFrame({"children": [1, 2, "3+"], "age": [20, 30, 40]}),
        pd.DataFrame({" a ": pd.cut([1, 5, 9], 2), 7: pd.Series(["x", np.nan, "y"], dtype=object)}),
    ],
    ids=range(5),
)
def test_a_model_gets_the_frame_as_it_was(frame):
    pd.testing.assert_frame_equal(received(frame), frame)


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("columns", [list(TYPED), ["small", "half"], ["small", "code"]], ids=len)
def test_a_model_gets_a_file_as_pandas_reads_it(form, columns, tmp_path):
    getattr(TYPED[columns], f"to_{form}")(path := tmp_path / f"t.{form}", index=False)
    pd.testing.assert_frame_equal(received(path), getattr(pd, f"read_{form}")(path))


def test_gaps_and_decimal_commas_as_people_type_them(tmp_path):
    (path := tmp_path / "t.csv").write_text("a;b;c\n1,5;?;x\nNA;+2;?\n3;4;\n")
    expected = pd.DataFrame({"a": [1.5, np.nan, 3], "b": [np.nan, 2, 4], "c": ["x", "?", np.nan]})
    pd.testing.assert_frame_equal(received(path), expected)


def test_every_format_gives_one_ranking_and_one_fingerprint(tmp_path):
    LOANS.to_csv(tmp_path / "t.csv", index=False)
    LOANS.to_parquet(tmp_path / "t.parquet")
    LOANS.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    rankings = [
        askance.rank(inputs, model=pipeline(), select=5)
        for inputs in (LOANS, LOANS.to_dict("records"), *sorted(tmp_path.iterdir()))
    ]
    assert all(each.to_dict() == rankings[0].to_dict() for each in rankings)
    assert all(each.selected == rankings[0].selected for each in rankings)
    assert "dates in since (%Y-%m-%d)" in notes(rankings[0])


def test_unusual_cells_are_marked_against_the_reference(page, tmp_path):
    frame = LOANS[1:9].reset_index(drop=True)
    frame.loc[0, ["Age", "job", "since"]] = 140, "<b>spy</b>", "1999-01-01"
    model = watching([], lambda rows: np.where(rows["Age"] > 99, 0.51, 0.01))
    ranking = askance.rank(
        frame, model=model, reference=loans(seed=1), by="confidence", out=tmp_path
    )
    page.goto((tmp_path / "report.html").as_uri())
    marked = ["140 high", "<b>spy</b> unseen", "1999-01-01 early"]
    expect(page.locator("article").first.locator("> div > .row .unusual dd")).to_have_text(marked)
    expect(opened(page, ranking).locator("#cells .unusual dd")).to_have_text(marked)
    press(page, "r")
    fixed = askance.apply(frame[::-1][frame.columns[::-1]], decisions=export(page, tmp_path))
    assert sorted(fixed.data.index) == list(range(1, 8))


def test_a_reference_with_gaps_suits_inputs_without():
    numbers = loans()[["Age", "net income"]]
    ranking = askance.rank(
        numbers.dropna(), model=watching([]), reference=numbers[["net income", "Age"]]
    )
    assert ranking.summary["drift"]["auroc"] < 0.6


def test_an_audit_finds_planted_labels_from_the_columns_alone():
    frame = LOANS.assign(label=np.where((LOANS["job"] == "pilot") | (LOANS["Age"] > 60), "a", "b"))
    planted = np.flatnonzero((frame["job"] == "pilot") & (frame["Age"] > 45))[:4]
    frame.loc[planted, "label"] = "b"
    assert set(askance.audit(frame).ids[:4]) == set(map(str, planted))


def test_a_text_that_nobody_named_is_not_audited_as_a_category():
    rows = [{"idx": n, "sentence": f"this is text {n} here", "label": n % 2} for n in range(30)]
    with pytest.raises(AskanceError, match="free text under sentence; name the input"):
        askance.audit(rows)


@pytest.mark.parametrize("columns", [None, "age", "job,since", "Net Income"])
def test_every_mutant_is_valid_and_changes_only_what_it_may(columns):
    model, seen = pipeline(), []
    found = askance.fuzz(
        LOANS, model=watching(seen, model.predict_proba), columns=columns, budget=3000
    )
    mutants = pd.concat(seen)
    assert len(mutants.drop_duplicates()) > 2 * len(LOANS)
    assert all((each.dtypes == FEATURES.dtypes).all() for each in seen)
    assert set(mutants["job"]) == set(LOANS["job"])
    assert mutants["Age"].between(18, 69).all()
    assert mutants["net income"].equals(mutants["net income"].round(2))
    assert pd.to_datetime(mutants["since"], format="%Y-%m-%d").between("2020", "2022-06-20").all()
    fixed = [n for n in FEATURES if columns and n.lower() not in columns.lower().split(",")]
    assert not fixed or len(mutants[fixed].drop_duplicates()) == len(LOANS[fixed].drop_duplicates())
    originals = FEATURES.iloc[list(map(int, found.originals))]
    assert (model.predict(pd.DataFrame(list(found.inputs))) != model.predict(originals)).all()


def test_integers_stay_whole_in_a_table_of_only_numbers_and_a_failure_is_shrunk():
    frame = pd.DataFrame({"n": np.arange(0, 100, 5), "x": np.linspace(0, 1, 20)})
    found = askance.fuzz(frame, model=watching([], lambda rows: 1 / (1 + np.exp(50.5 - rows["n"]))))
    changes = dict(zip(found.originals, found.to_dict()["changes"], strict=True))
    assert (changes["10"], changes["11"]) == ("n: 50 → 51", "n: 55 → 50")


def test_failures_of_typed_columns_replay(tmp_path):
    def score(frame):
        assert (frame.dtypes == TYPED.dtypes).all()
        return np.where(frame["size"] == "m", 0.9, 0.1)

    found = askance.fuzz(TYPED, model=watching([], score), out=tmp_path)
    assert found.to_dict()["changes"] == ["size: m → s", "size: s → m"]
    assert askance.replay(tmp_path, model=watching([], score)).still_fails == [True, True]
    assert askance.replay(tmp_path, model=watching([])).still_fails == [False, False]
    assert json.loads(found.to_dict()["mutant"][0])["counted"] == 2**60 + 1


def test_a_mutator_gets_rows_and_cannot_leave_the_valid_ones():
    def mutator(row, generator):
        return row | {
            "job": generator.choice(["pilot", "spy"]),
            "Age": row["Age"] + generator.choice([0, 0.5]),
        }

    found = askance.fuzz(LOANS, model=pipeline(), mutator=mutator, budget=2000)
    assert {change.partition(" → ")[2] for change in found.to_dict()["changes"]} == {"pilot"}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"columns": "agee"}, "names agee"), ({"columns": "job", "radius": 0.5}, "cannot change")],
)
def test_columns_that_cannot_be_fuzzed(options, message):
    with pytest.raises(AskanceError, match=message):
        askance.fuzz(LOANS, model=pipeline(), **options)


def test_a_reference_does_not_blur_the_doubt_of_a_black_box():
    alone, beside = (
        askance.rank(LOANS, model=pipeline(), reference=r) for r in (None, loans(seed=1))
    )
    assert alone.ids == beside.ids


def test_intervals_replay_and_codes_stay_codes(tmp_path, plain_pages):
    frame = pd.DataFrame({"band": pd.cut(np.arange(60), 2), "code": [10, 20, 50] * 20})

    def score(rows):
        assert set(rows["code"]) <= {10, 20, 50}
        return np.array([0.9 if 5 in band else 0.1 for band in rows["band"]])

    assert len(askance.fuzz(frame, model=watching([], score), out=tmp_path)) == 60
    assert all(askance.replay(tmp_path, model=watching([], score)).still_fails)


def test_only_the_reference_may_have_the_label_or_more_columns():
    inputs, train = LOANS[["Age"]].assign(b=1.5), LOANS[["Age", "label"]].assign(b=2.5, extra=1)
    train = train.rename(columns={"label": "Survived"})
    assert askance.rank(inputs, model=watching([]), reference=train, label="Survived").summary[
        "drift"
    ]
    with pytest.raises(AskanceError, match="'Survive' for --label"):
        askance.rank(inputs, model=watching([]), reference=train, label="Survive")
