"""Small data sets to review, and a person's actions in review.html."""

import json

import numpy as np
import subjects

import askance
from askance.runs.review import load_review

ANIMALS = ["cat", "dog", "fox"]


def texts(count=12, word="text"):
    """Rows with no ids. The first four are labelled wrongly."""
    wrong = {0: 1, 1: 2, 2: 0, 3: 1}
    return [
        {"text": f"{word} number {n}", "label": ANIMALS[wrong.get(n, n % 3)]} for n in range(count)
    ]


def audit(table, out, classes=ANIMALS, **options):
    """Audit a CSV with an expert who takes `text number N` for class N, surest of the lowest N."""
    numbers = np.array([int(row["text"].split()[-1]) for row in subjects.read_csv(table)])
    logits = np.eye(len(classes))[numbers % len(classes)] * (2 + 4 / (1 + numbers[:, None]))
    return askance.audit(
        table, predictions=logits, logits=True, classes=classes, out=out, **options
    )


def opened(page, result):
    page.goto((result.out / "review.html").as_uri())
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def export(page, folder, name="decisions.json"):
    with page.expect_download() as download:
        press(page, "e")
    download.value.save_as(folder / name)
    return folder / name


def exported(page, folder):
    """Return each decided id's label, or else its decision."""
    records = json.loads(export(page, folder, "peek.json").read_text())["decisions"]
    return {record["id"]: record.get("label", record["decision"]) for record in records}


def decisions_file(result, path, decided):
    """Write what the page would export for `decided`, which maps ids to a label or "remove"."""
    review = load_review(result.out)
    records = []
    for row in (row for row in review["rows"] if row["id"] in decided):
        label = decided[row["id"]]
        said = {"decision": label} if label == "remove" else {"decision": "correct", "label": label}
        if "given" in row:
            said["given"] = review["classes"][row["given"]]["label"]
        records.append({"id": row["id"], "fingerprint": row["fingerprint"], **said})
    top = {
        key: review[key]
        for key in ("format_version", "subject", "outline", "sketch", "labels_apart")
    }
    path.write_text(json.dumps(top | {"decisions": records}))
    return path
