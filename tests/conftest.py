import os
import shutil
import sys
from pathlib import Path

import pytest
import subjects
from hypothesis import settings
from playwright.sync_api import sync_playwright

from askance.cli import app
from askance.pages.report import render

QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """Real data sets, which lie beside the checkout and are no part of it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not there")
    return folder


@pytest.fixture(scope="session")
def qa_folder(tmp_path_factory):
    return subjects.save(tmp_path_factory.mktemp("qa"), *subjects.tiny_bert("QuestionAnswering"))


@pytest.fixture(scope="session")
def text_folder(tmp_path_factory):
    model = subjects.tiny_bert("SequenceClassification", id2label={0: "bad", 1: "good"})
    return subjects.save(tmp_path_factory.mktemp("text"), *model)


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command line, and gives its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["askance", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            app.main()
        return exit.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def plain_pages(monkeypatch):
    """Spares a test the drawing of reports, which is most of a small job's time."""

    def only_review(template, **content):
        return render(template, **content) if template == "review.html" else template

    monkeypatch.setattr("askance.pages.report.render", only_review)


@pytest.fixture(autouse=True)
def blank_charts(request, monkeypatch):
    """Spares a test the layout of reports' charts, which is slow, unless a browser will look."""
    if "browser" not in request.fixturenames:
        monkeypatch.setattr("askance.pages.svg._as_svg", lambda _: "<svg></svg>")


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if path is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in QUIET]
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A narrow page with storage of its own. A script error fails the test."""
    context, errors = browser.new_context(viewport={"width": 420, "height": 800}), []
    context.on("weberror", lambda error: errors.append(error.error))
    yield context.new_page()
    context.close()
    assert not errors
