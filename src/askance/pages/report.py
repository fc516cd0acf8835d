"""`report.html`: one file, with no script and nothing to fetch."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from askance.pages import (
    audit_charts,
    audit_sentences,
    charts,
    fuzz_charts,
    fuzz_sentences,
    sentences,
)
from askance.runs.atomic import write_text
from askance.runs.folder import read_run


def write_report(folder: Path) -> None:
    summary, details = read_run(folder)
    templates = Environment(
        loader=PackageLoader("askance.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["thousands"] = "{:,}".format
    templates.filters["percent"] = "{:.1%}".format
    page = templates.get_template(f"{summary['job']}.html").render(
        summary=summary,
        details=details,
        runs={name: read_run(folder / name)[0] for name in summary.get("runs", [])},
        say=sentences,
        say_audit=audit_sentences,
        say_fuzz=fuzz_sentences,
        fuzz_charts=fuzz_charts,
        charts=charts,
        audit_charts=audit_charts,
    )
    write_text(folder / "report.html", page)
