"""A run's gates for a CI system: as JUnit's XML, and as Markdown."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from askance.atomic import write_text
from askance.core.summaries.common import Summary
from askance.pages.headlines import gate_sentences, headlines
from askance.progress import printable

_MOST_NOTES = 10
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#!@]|(?<=\w)[:.](?=/|[a-z])")


def write_gate_files(folder: Path, summary: Summary) -> None:
    if summary.get("gates"):
        write_text(folder / "gates.xml", _junit(summary))
        write_text(folder / "gates.md", _markdown(summary))


def _junit(summary: Summary) -> str:
    gates, name = summary["gates"], f"askance {summary['job']}"
    counts = {"tests": str(len(gates)), "failures": str(sum(not g["passed"] for g in gates))}
    suites = Element("testsuites", counts)
    suite = SubElement(suites, "testsuite", counts, name=name, errors="0")
    for gate, (passed, sentence) in zip(gates, gate_sentences(summary), strict=True):
        case = SubElement(
            suite, "testcase", classname=name, name=_in_xml(f"{gate['flag']}: {gate['what']}")
        )
        if not passed:
            failure = SubElement(case, "failure", message=_in_xml(sentence))
            failure.text = _in_xml("\n".join(headlines(summary)))
    indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, "unicode")}\n'


def _in_xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def _markdown(summary: Summary) -> str:
    gates = gate_sentences(summary)
    verdict = "passed" if all(passed for passed, _ in gates) else "FAILED"
    lines = [f"## askance {summary['job']}: {verdict}", ""]
    lines += [f"- {'✅' if passed else '❌'} {_as_text(sentence)}" for passed, sentence in gates]
    for sentence in [*headlines(summary), *summary["notes"][:_MOST_NOTES]]:
        lines += ["", _as_text(sentence)]
    return "\n".join(lines) + "\n"


def _as_text(text: str) -> str:
    """Keep a user's class or column name from becoming markup, a link or a new line."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
