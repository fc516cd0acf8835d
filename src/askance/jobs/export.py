"""`askance export`."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from askance.atomic import write_json, write_text
from askance.core.reviews import Review, ReviewClass, ReviewRow
from askance.core.summaries.common import TableCells
from askance.core.summaries.others import ExportSummary
from askance.errors import AskanceError, check_count
from askance.inputs.label_studio import ID, LABELS, NO_ANSWER, PASSED_ON, VERDICT, full_alias
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import Result, finishing, folder_of
from askance.modalities.catalogue import MODALITIES
from askance.progress import printable
from askance.runs.folder import make_summary, read_summary, run_folder
from askance.runs.review import load_review
from askance.tasks.catalogue import task_of_review

_RISKIEST, _CLASSES_WITHOUT_FILTER = 100, 30
_FIELD = re.compile(r"\$[\w\[\].{}]")


@dataclass(frozen=True)
class Export(Result):
    """Label Studio's tasks, and the labelling config that shows them."""

    tasks: list[dict[str, dict[str, object]]]
    config: str
    summary: ExportSummary
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Export of {len(self.tasks):,} tasks>"

    def to_dict(self) -> TableCells:
        names = dict.fromkeys(name for task in self.tasks for name in task["data"])
        return {name: [task["data"].get(name) for task in self.tasks] for name in names}


@with_plain_keywords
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

    Args:
        run: That job's folder, or its result.
        top: Export the first so many inputs instead.
        image_url: The address under which the images are served. An image's id is added to it.
        out: The folder for tasks.json and config.xml. Without it, nothing is written.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        seed: Unused, as nothing here is random. Every job takes it.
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
    tasks = [{"data": _fields(row, review, image_url) | names} for row in wanted]
    content: ExportSummary = {
        "inputs": read_summary(folder)["inputs"],
        "tasks": len(tasks),
        "settings": {
            "run": str(folder),
            "top": top,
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


def _fields(row: ReviewRow, review: Review, image_url: str | None) -> dict[str, object]:
    """Return the data of the Label Studio task for one row."""
    fields = {ID: row["id"], **{n: row.get(n) for n in PASSED_ON if row.get(n) is not None}}
    given = row.get("given")
    if isinstance(target := next(iter(given), None) if isinstance(given, list) else given, int):
        fields["given"] = (review["classes"] or [])[target]["label"]
    elif target:
        fields["given"] = target
    else:
        fields.pop("given", None)
    if review["job"] == "rank" and task_of_review(review).is_generative:
        fields["prediction"] = row.get("suggested", "")
    return {**fields, **MODALITIES[review["kind"]].for_label_studio(row, review, image_url)}


def _choices(classes: list[ReviewClass]) -> tuple[list[dict[str, str]], dict[str, str]]:
    """Return each class's attributes in the config, and the names that every task must hold.

    Label Studio shows a choice's value, and exports its alias. It takes any `$word` in a value for
    a field of the task, and takes one choice for another whose value is its alias.
    """
    values = {entry["name"] for entry in classes}
    is_ambiguous = any(c["label"] != c["name"] and c["label"] in values for c in classes)
    choices, names = [], {}
    for number, entry in enumerate(classes):
        value, alias = entry["name"], entry["label"]
        if printable(value + alias) != value + alias:
            raise AskanceError(
                f"The class {value!r} has a control character in its name or label, which Label "
                "Studio's XML cannot hold; rename it in the data, and run the job again."
            )
        if is_ambiguous:
            alias = full_alias(entry["label"], entry["name"])
        if _FIELD.search(value):
            names[f"class_{number}"], value = value, f"$class_{number}"
        choices.append({"value": value, "alias": alias})
    return choices, names


def _config(review: Review, classes: list[dict[str, str]], fields: Collection[str]) -> str:
    view = Element("View")
    view.extend(MODALITIES[review["kind"]].label_studio_view(fields))
    if "prediction" in fields:
        SubElement(view, "Header", value="The model answers")
        SubElement(view, "Text", name="answer", value="$prediction")
        verdicts = SubElement(view, "Choices", name=VERDICT, toName="input")
        verdicts.extend(Element("Choice", value=word) for word in ("right", "wrong"))
    if review["classes"] is None:
        view.extend(task_of_review(review).label_studio_controls())
    else:
        are_several = task_of_review(review).has_several_labels
        name, choice = (LABELS, "multiple") if are_several else ("label", "single")
        if len(classes) > _CLASSES_WITHOUT_FILTER:
            SubElement(view, "Filter", name="filter", toName=name, minlength="1")
        choices = SubElement(view, "Choices", name=name, toName="input", choice=choice)
        for attributes in classes:
            SubElement(choices, "Choice", attributes)
        if are_several:
            SubElement(
                SubElement(view, "Choices", name=NO_ANSWER, toName="input"),
                "Choice",
                value="None of these",
            )
    indent(view)
    return tostring(view, "unicode") + "\n"
