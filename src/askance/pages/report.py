"""A run's pages. Each is one file that fetches nothing, and only review.html has a script."""

import base64
import hashlib
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from askance.atomic import write_text
from askance.pages import (
    audit_charts,
    audit_sentences,
    charts,
    decision_charts,
    decision_sentences,
    fuzz_charts,
    fuzz_sentences,
    sentences,
)
from askance.pages.gates import write_gate_files
from askance.pages.headlines import gate_sentences, headlines
from askance.runs.folder import read_details, read_summary
from askance.runs.review import REVIEW_FILE, REVIEW_PAGE, load_review
from askance.tasks.catalogue import task_of_review

# One script, in this order, since the page allows only a script whose hash it names.
_REVIEW_SCRIPT = ("data", "matching", "storage", "files", "view", "correcting", "deciding")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("askance.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"thousands": "{:,}".format, "percent": "{:.1%}".format}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.globals |= {
        "say": sentences,
        "say_audit": audit_sentences,
        "say_fuzz": fuzz_sentences,
        "say_decided": decision_sentences,
        "decision_charts": decision_charts,
        "headlines": headlines,
        "gate_sentences": gate_sentences,
        "charts": charts,
        "audit_charts": audit_charts,
        "fuzz_charts": fuzz_charts,
    }
    return templates


def render(template: str, **content: Any) -> str:
    return _templates().get_template(template).render(content)


def write_pages(folder: Path) -> None:
    summary, details = read_summary(folder), read_details(folder)
    job, has_review = summary["job"], (folder / REVIEW_FILE).exists()
    template = sentences.task_in(summary).audit_page if job == "audit" else f"{job}.html"
    page = render(template, summary=summary, details=details, has_review=has_review)
    write_text(folder / "report.html", page)
    write_gate_files(folder, summary)
    if has_review:
        parts = resources.files("askance.pages") / "templates" / "review"
        script = "\n".join((parts / f"{part}.js").read_text("utf-8") for part in _REVIEW_SCRIPT)
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        review = load_review(folder)
        page = render(
            "review.html",
            review=review,
            task=task_of_review(review),
            script=Markup(script),
            digest=digest,
        )
        write_text(folder / REVIEW_PAGE, page)
