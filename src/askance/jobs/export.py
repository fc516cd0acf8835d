"""`askance export`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from askance.atomic import write_json, write_text
from askance.errors import AskanceError, check_count
from askance.inputs.label_studio import ID, NO_ANSWER, PASSED_ON, full_alias
from askance.jobs.shared.finishing import Result, finishing, folder_of
from askance.runs.folder import make_summary, read_summary, run_folder
from askance.runs.review import load_review

_RISKIEST, _CLASSES_WITHOUT_FILTER = 100, 30
_FIELD = re.compile(r"\$[\w\[\].{}]")


@dataclass(frozen=True)
class Export(Result):
    """Label Studio's tasks, and the labelling config that shows them."""

    tasks: list[dict[str, Any]]
    config: str
    summary: dict[str, Any]
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Export of {len(self.tasks):,} tasks>"

    def to_dict(self) -> dict[str, Sequence[Any]]:
        names = dict.fromkeys(name for task in self.tasks for name in task["data"])
        return {name: [task["data"].get(name) for task in self.tasks] for name in names}


def export(
    run: Any,
    *,
    top: int | None = None,
    image_url: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
) -> Export:
    """Turn what a ranking selected, or an audit suspects, into tasks for Label Studio.

    `run` is that job's folder, or its result. Nothing here is random.
    """
    check_count("--top", top)
    check_count("--seed", seed, 0)
    folder = folder_of(run)
    review = load_review(folder)
    wanted = [
        row for row in review["rows"] if row["kind"] not in ("labelled", "unlabelled", "fine")
    ]
    if top is not None or (not wanted and review["job"] == "rank"):
        wanted = [row for row in review["rows"] if row["kind"] != "labelled"][: top or _RISKIEST]
    if not wanted:
        raise AskanceError(f"{folder} picks no input; to export the first N anyway, pass --top N.")
    choices, names = _choices(review["classes"] or [])
    tasks = [{"data": _task(row, review, image_url) | names} for row in wanted]
    content = {
        "inputs": read_summary(folder)["inputs"],
        "tasks": len(tasks),
        "settings": {
            "run": str(folder),
            "top": top and int(top),
            "image_url": image_url,
            "seed": int(seed),
        },
        "notes": [],
    }
    config = _config(review, choices, tasks[0]["data"])
    result = Export(tasks, config, make_summary("export", content))
    if out is None:
        return result
    with run_folder(out, "export", overwrite) as held, finishing(held, result.summary, {}) as draft:
        write_json(draft / "tasks.json", tasks)
        write_text(draft / "config.xml", result.config)
    return replace(result, out=held.folder)


def _task(row: dict[str, Any], review: dict[str, Any], image_url: str | None) -> dict[str, Any]:
    data = {ID: row["id"], **{name: row[name] for name in PASSED_ON if row.get(name) is not None}}
    if review["kind"] == "qa":
        if given := data.pop("given", None):
            data["given"] = given[0]
        return data | {"question": row["text"], "context": review["contexts"][row["context"]]}
    if "given" in data:
        data["given"] = review["classes"][data["given"]]["label"]
    if image_url is not None and review["kind"] != "text":
        joint = "" if image_url.endswith(("/", "=")) else "/"
        return data | {"image": image_url + joint + quote(row["id"])}
    if review["kind"] == "image":
        raise AskanceError(
            "Label Studio fetches images by URL; pass --image-url with the address under which "
            f"{review['source']} is served."
        )
    return data | (
        {"image": row["picture"]} if "picture" in row else {"text": row.get("text", row["id"])}
    )


def _choices(classes: list[dict[str, Any]]) -> tuple[list[dict[str, str]], dict[str, str]]:
    """Return each class's attributes in the config, and the names that every task must hold.

    Label Studio shows a choice's value, and exports its alias. It takes any `$word` in a value for
    a field of the task, and takes one choice for another whose value is its alias.
    """
    values = {known["name"] for known in classes}
    is_ambiguous = any(c["label"] != c["name"] and c["label"] in values for c in classes)
    choices, names = [], {}
    for number, known in enumerate(classes):
        value, alias = known["name"], known["label"]
        if is_ambiguous:
            alias = full_alias(known["label"], known["name"])
        if _FIELD.search(value):
            names[f"class_{number}"], value = value, f"$class_{number}"
        choices.append({"value": value, "alias": alias})
    return choices, names


def _config(review: dict[str, Any], classes: list[dict[str, str]], example: dict[str, Any]) -> str:
    view = Element("View")
    if review["kind"] == "qa":
        SubElement(view, "Header", value="$question")
        SubElement(view, "Text", name="input", value="$context")
        SubElement(
            SubElement(view, "Labels", name="answer", toName="input"), "Label", value="Answer"
        )
        none = SubElement(view, "Choices", name=NO_ANSWER, toName="input")
        SubElement(none, "Choice", value="The passage has no answer")
    else:
        shown = "image" if "image" in example else "text"
        SubElement(view, shown.title(), name="input", value=f"${shown}")
        if review["classes"] is None:
            SubElement(view, "TextArea", name="label", toName="input", maxSubmissions="1")
        else:
            if len(review["classes"]) > _CLASSES_WITHOUT_FILTER:
                SubElement(view, "Filter", name="filter", toName="label", minlength="1")
            choices = SubElement(view, "Choices", name="label", toName="input", choice="single")
            for attributes in classes:
                SubElement(choices, "Choice", attributes)
    indent(view)
    return tostring(view, "unicode") + "\n"
