"""What a daily job needs: a config, JSON, files for CI, and a trend."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import subjects
from days import day

import askance
from askance import AskanceError


@pytest.fixture
def log(plain_pages):
    day(200).to_csv("log.csv", index=False)


def test_a_config_gives_flags_and_the_command_line_wins(log, run):
    Path("a.toml").write_text(
        'seed = 3\n[rank]\npredictions = "log.csv"\nselect = 5\nfor = "accuracy"\n'
        'accept-error = 0.1\nno-recheck = true\n[audit]\nrule = "consensus"'
    )
    status, said, _ = run("rank", "--config", "a.toml", "--select", 7, "--json")
    summary = json.loads(said)
    assert summary == json.loads(Path("askance-run/summary.json").read_text())
    assert (status, summary["settings"]["seed"], summary["selected"]["count"]) == (0, 3, 7)
    assert askance.rank(config="a.toml", seed=0).summary["acceptance"]["error"] == 0.1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("acept_error = 0.1", "did you mean accept-error"),
        ("select = ", "not valid TOML"),
        ("[audit]\nseed = 1", "no flags for rank"),
        ('select = "many"', "select"),
    ],
)
def test_a_bad_config_is_refused(log, run, content, message):
    Path("a.toml").write_text(content)
    status, _, errors = run("rank", "--predictions", "log.csv", "--config", "a.toml")
    assert status == 2 and message in " ".join(errors.split())
    with pytest.raises(AskanceError, match=message):
        askance.rank(predictions="log.csv", config="a.toml")


def test_gates_are_written_for_ci_and_users_text_stays_text(plain_pages, run):
    askance.rank(predictions=day(), out="usual")
    day(seed=1, labelled=False).assign(region="<b>[x](y)\x07").to_csv("new.csv", index=False)
    flags = "--against", "usual", "--fail-on-drift", "--min-expected-accuracy", 0.5, "--json"
    status, said, _ = run("rank", "--predictions", "new.csv", *flags, "--out", "new")
    assert (status, json.loads(said)["drift"]["detected"]) == (1, True)
    cases = ElementTree.parse("new/gates.xml").iter("testcase")
    assert [case.find("failure") is not None for case in cases] == [True, True]
    summary = Path("new/gates.md").read_text("utf-8")
    assert "FAILED" in summary and r"\<b\>\[x\](y)" in summary


def test_several_days_make_a_trend():
    askance.rank(predictions=day(), accept_error=0.05, out="usual")
    for name, power in (("monday", 1), ("tuesday", 3)):
        log = day(seed=power, labelled=False).eval(f"confidence = confidence ** {power}")
        askance.rank(predictions=log, against="usual", out=name)
    report = askance.report(["usual", "monday", "tuesday"], out="week")
    rows = subjects.read_csv(Path("week/trend.csv"))
    assert [row["drift"] for row in rows] == ["", "False", "True"]
    assert float(rows[2]["expected_accuracy"]) < float(rows[1]["expected_accuracy"]) - 0.03
    assert not report.summary["comparisons"] and "<svg" in Path("week/report.html").read_text()
