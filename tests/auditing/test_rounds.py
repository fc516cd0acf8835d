"""Decisions that come back: into another audit, and from findings.csv into the data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import subjects

import askance
from askance import AskanceError

pytestmark = pytest.mark.usefixtures("plain_pages")
ROWS = np.arange(3000)
# The expert says 1 for a fifth of class 0, which is wrong. It also says 3 for a fifth of the
# inputs that are labelled 2, and there it is right.
LABELS, IS_DISPUTED = ROWS % 4, np.isin(ROWS % 20, [0, 2])
TRUTH = LABELS + (ROWS % 20 == 2)
SURE = np.random.default_rng(0).uniform(0.6, 0.99, (3000, 1))
PROBS = np.where(np.eye(4)[LABELS + IS_DISPUTED], SURE, (1 - SURE) / 3)


def audited(**keywords):
    return askance.audit(predictions=PROBS, labels=LABELS, **keywords)


def test_judged_rows_are_settled_and_the_rest_learn_from_them():
    judged = {name: TRUTH[int(name)] for name in map(str, ROWS[IS_DISPUTED][:60])}
    again = audited(labelled=judged)
    kinds = dict(zip(again.ids, again.kinds, strict=True))
    assert {kinds[name] for name in judged} == {"fine"}
    assert all(int(name) % 20 == 2 for name in again.ids[:120])
    assert sum(int(name) % 20 == 2 for name in audited().ids[:120]) < 90
    assert again.summary["advice"]["wrong_labels"] == pytest.approx(120, rel=0.3)


def test_the_report_says_when_to_stop(run):
    np.savez("p.npz", probs=PROBS, labels=LABELS)
    pd.DataFrame({"id": ROWS, "label": TRUTH})[IS_DISPUTED].to_csv("done.csv", index=False)
    said = run("audit", "--predictions", "p.npz", "--labelled", "done.csv")[1]
    assert "300 labels were judged, 150 of them wrong" in said and "You can stop" in said


@pytest.fixture
def findings():
    """Classes named 1 to 4, which the data numbers from 0."""
    texts = [f"text {n}" for n in ROWS[:40]]
    pd.DataFrame({"text": texts, "label": LABELS[:40]}).to_csv("d.csv", index=False)
    askance.audit("d.csv", predictions=PROBS[:40], classes=list("1234"), out="run")
    rows = subjects.read_csv(Path("run/findings.csv"))
    return {row["id"]: row for row in rows}


def applied(rows, data="d.csv"):
    subjects.write_csv(Path("kept.csv"), rows)
    result = askance.apply(data, decisions="kept.csv", out="fixed", overwrite=True)
    changes = result.to_dict()
    return dict(zip(changes["id"], changes["after"], strict=True)), result.summary["notes"]


def test_a_filtered_findings_file_takes_its_suggestions(findings):
    assert applied([findings["2"], findings["22"]]) == ({"2": "3", "22": "3"}, [])
    changes, notes = applied(list(findings.values()))
    assert len(changes) == 4 and "may not have been filtered" in notes[0]


def test_a_column_of_decisions_says_which_rows_count(findings):
    words = {"0": "Keep", "2": "accept", "20": "remove"}
    rows = [row | {"decision": words.get(name, "")} for name, row in findings.items()]
    assert applied(rows)[0] == {"2": "3", "20": ""}


def test_findings_follow_their_rows_and_refuse_other_data(findings):
    pd.read_csv("d.csv")[::-1].to_csv("sorted.csv", index=False)
    assert applied([findings["2"]], "sorted.csv")[0] == {"37": "3"}
    pd.read_csv("d.csv").assign(text=ROWS[:40].astype(str) + " more").to_csv("o.csv", index=False)
    with pytest.raises(AskanceError, match="other data"):
        applied([findings["2"]], "o.csv")


def test_decisions_that_were_applied_already_teach_nothing(findings):
    applied([findings["2"], findings["22"]])
    summary = askance.audit("fixed/d.csv", predictions=PROBS[:40], labelled="kept.csv").summary
    assert summary["labelled"] == {"count": 2, "wrong": 0, "has_learned": False}
