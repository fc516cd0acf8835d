import pytest
import subjects
from torch import nn

import askance

SCRIPT = "<script>document.title='broken'</script>"


def test_a_qa_report_works_offline_and_keeps_text_as_text(page, tmp_path):
    rows = [
        {
            "id": f"={n}+1",
            "context": f"a0 ={n / 10} <{-n}",
            "question": f"who {SCRIPT} {n}",
            "answers": [f"={n / 10}" if n > 5 else SCRIPT],
        }
        for n in range(1, 30)
    ]
    model = subjects.word_picker()
    ranking = askance.rank(rows, model=model, reference=rows, expert=model, out=tmp_path)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.locator("script").count() == 0
    first = page.locator("article").first
    assert SCRIPT in first.locator("h3").inner_text()
    assert first.locator("mark").first.inner_text() == ranking.predictions[0]
    assert first.locator(".nearest li").count() == 3
    assert page.locator("h2").first.inner_text() == "Look at these first"
    for title in ("Riskiest first", "Safest first", "By question word", "By correctness"):
        assert page.locator("svg", has_text=title).count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") == 420


def test_class_names_stay_text_in_charts_and_spreadsheets(page, tmp_path):
    names = [SCRIPT, "=cmd|$\\x$", "-1.5", "@home"]
    model = askance.Model(nn.Identity(), classes=names)
    askance.rank(subjects.points(40), model=model, reference=subjects.points(99, 1), out=tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("script").count() == 0
    assert page.locator("svg", has_text="=cmd|$\\x$").count() == 1
    table = subjects.read_csv(tmp_path / "ranking.csv")
    assert {row["prediction"] for row in table} == {SCRIPT, "'=cmd|$\\x$", "-1.5", "'@home"}
    assert not any(row["lsa"].startswith("'") for row in table)


@pytest.mark.parametrize(
    ("labels", "words"), [([0], "Every prediction is right"), ([0, 1], "Does the ranking work?")]
)
def test_tiny_runs_still_get_a_report(tmp_path, labels, words):
    askance.rank([[2.0, 1]] * len(labels), model=nn.Identity(), labels=labels, out=tmp_path)
    assert words in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_audit_report_shows_each_experts_answers_as_text(page, tmp_path):
    probs, labels, _ = subjects.noisy_predictions(100)
    names = [SCRIPT, "a", "b", "=1+1", *(f"topic {n}" for n in range(6))]
    texts = [f"{SCRIPT} number {n}" for n in range(100)]
    arrays = {"probs": probs, "model_names": [SCRIPT, "$b$", "c"]}
    audit = askance.audit(texts, predictions=arrays, labels=labels, classes=names, out=tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("script").count() == 0
    first = page.locator("article").first
    assert first.locator(".passage").inner_text() == texts[int(audit.ids[0])]
    assert first.locator(".answers th").all_inner_texts() == arrays["model_names"]
    assert audit.reasons[0] in first.inner_text()
    assert page.locator("svg", has_text="entropy in bits").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 420
    for name, column in {"findings": "given", "classes": "name", "confusions": "given"}.items():
        assert "'=1+1" in {row[column] for row in subjects.read_csv(tmp_path / f"{name}.csv")}
