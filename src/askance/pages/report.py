"""A run's pages. Each is one file that fetches nothing and links to no other."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from askance.atomic import write_text
from askance.pages import (
    audit_charts,
    audit_sentences,
    charts,
    coverage_sentences,
    decision_charts,
    decision_sentences,
    fuzz_charts,
    fuzz_sentences,
    sentences,
)
from askance.pages.conclusions.catalogue import conclusion_of, overview
from askance.pages.conclusions.comparison import of_report
from askance.pages.conclusions.conclusion import Conclusion
from askance.pages.gates import write_gate_files
from askance.pages.glossary import terms_in
from askance.pages.headlines import gate_sentences, headlines
from askance.pages.redaction import redacted_details, redacted_summary
from askance.pages.review import review_content
from askance.runs.folder import read_details, read_summary
from askance.runs.review import REVIEW_FILE, REVIEW_PAGE, load_review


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
        "say_coverage": coverage_sentences,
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
    summary = read_summary(folder)
    write_text(folder / "report.html", _report(summary, read_details(folder)))
    write_gate_files(folder, summary)
    if (folder / REVIEW_FILE).exists():
        content = review_content(load_review(folder), summary)
        write_text(folder / REVIEW_PAGE, render("review.html", **content))


def _report(summary: Any, details: dict[str, Any], is_redacted: bool = False) -> str:
    """Draw a run, and after it the runs that it holds."""
    is_redacted = is_redacted or bool(summary["settings"].get("redact"))
    if again := details.get("again"):
        return _report(again["summary"], again["details"], is_redacted)
    runs = [(part["summary"], part["details"]) for part in details.get("parts", [])]
    earlier = details.get("summaries", [])
    if is_redacted:
        runs = [(redacted_summary(own), redacted_details(shown)) for own, shown in runs]
        summary, details = redacted_summary(summary), {}
        earlier = list(map(redacted_summary, earlier))
    parts = {f"{own['job']}-top": conclusion_of(own) for own, _ in runs}
    sections = [
        _section(own, shown, parts[f"{own['job']}-top"], f"{own['job']}-", is_redacted)
        for own, shown in runs
    ]
    conclusion = of_report(summary) if summary["job"] == "report" else conclusion_of(summary)
    if conclusion is None and len(earlier) == len(parts) == 1:
        (conclusion,) = parts.values()
    else:
        # A released report holds no parts, only its runs' summaries.
        held = parts or {
            f"{s['job']}-top": conclusion_of(s) for s in earlier if s["job"] != "report"
        }
        conclusion = conclusion or overview(held, are_shown=bool(parts))
        said = [None if s["job"] == "report" else conclusion_of(s).headline for s in earlier]
        sections.insert(0, _section(summary, details | {"said": said}, conclusion, "", is_redacted))
    body = Markup("".join(sections))
    return render("page.html", title=conclusion.question, body=body, terms=terms_in(body))


def _section(
    summary: Any, details: dict[str, Any], conclusion: Conclusion, prefix: str, is_redacted: bool
) -> str:
    job = summary["job"]
    return render(
        sentences.task_in(summary).audit_page if job == "audit" else f"{job}.html",
        summary=summary,
        details=details,
        conclusion=conclusion,
        at=prefix,
        is_redacted=is_redacted,
    )
