"""What a ranking keeps for a later one to be held against. docs/formats.md has the layout."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Arrays
from askance.atomic import check_format, replacing
from askance.errors import AskanceError
from askance.facets.facet import Categories, Facet, Labels, Numbers, Words
from askance.inputs.numeric import load_arrays
from askance.labelling.sample import Sample
from askance.ranking.sides import Side
from askance.runs.folder import read_own_table, read_summary

FORMAT_VERSION = 1
USUAL_FILE = "usual.npz"
_KINDS: dict[str, type[Facet]] = {"categories": Categories, "words": Words, "labels": Labels}
_KEPT_CHARACTERS = 2000


@dataclass(frozen=True, kw_only=True)
class Usual:
    """A sample of a ranking's inputs, and the evidence of its labels.

    Attributes:
        model: The model's hash; None for a log or a function, which cannot be told from another.
        classes: The names of the classes, where the model scores them all.
        traced: How the traces were made; only like ones can be compared.
        samples: By signal, the labelled inputs that stand for all; empty if there are none.
        recipes: By signal, what went into it; only like ones share a calibration.
    """

    task: str | None
    model: str | None
    classes: list[str] | None = None
    side: Side
    traced: str = ""
    samples: dict[str, Sample] = field(default_factory=dict)
    recipes: dict[str, str] = field(default_factory=dict)


def save_usual(folder: Path, usual: Usual) -> None:
    arrays: Any = {} if usual.side.traces is None else {"traces": usual.side.traces}
    for number, sample in enumerate(usual.samples.values()):
        arrays |= {f"risk_{number}": sample.risk, "wrong": sample.wrong, "weights": sample.weights}
    header = {
        "format_version": FORMAT_VERSION,
        **{
            name: getattr(usual, name) for name in ("task", "model", "classes", "traced", "recipes")
        },
        "signals": list(usual.samples),
        "count": usual.side.count,
        "groups": usual.side.groups,
        "families": {
            family: [_stored(facet, arrays) for facet in facets]
            for family, facets in usual.side.families.items()
        },
    }
    with replacing(folder / USUAL_FILE) as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def _stored(facet: Facet, arrays: Arrays) -> dict[str, object]:
    """Describe a facet for the header. Numbers go to `arrays`."""
    if isinstance(facet, Numbers):
        arrays[name := f"numbers_{len(arrays)}"] = facet.values
        return {
            "kind": "dates" if facet.are_dates else "numbers",
            "title": facet.title,
            "values": name,
        }
    kind = next(name for name, each in _KINDS.items() if type(facet) is each)
    values = (
        [text[:_KEPT_CHARACTERS] for text in facet.values] if type(facet) is Words else facet.values
    )
    return {"kind": kind, "title": facet.title, "values": values}


def load_usual(folder: Path) -> Usual:
    if not (path := folder / USUAL_FILE).exists():
        return _from_tables(folder)
    try:
        arrays = load_arrays(path, None)
        content = json.loads(arrays["header"].tobytes())
    except (KeyError, ValueError) as error:
        raise AskanceError(
            f"{path} is damaged; run the command that made {folder} again."
        ) from error
    header = check_format(content, path, "run folder", FORMAT_VERSION)

    def facet(kind: str, title: str, values: Any) -> Facet:
        return (
            _KINDS[kind](title, values)
            if kind in _KINDS
            else Numbers(title, arrays[values], kind == "dates")
        )

    families = {name: [facet(**f) for f in stored] for name, stored in header["families"].items()}
    return Usual(
        **{name: header[name] for name in ("task", "model", "classes", "traced", "recipes")},
        side=Side(header["count"], families, arrays.get("traces"), header["groups"]),
        samples={
            name: Sample(arrays[f"risk_{number}"], arrays["wrong"], arrays["weights"])
            for number, name in enumerate(header["signals"])
        },
    )


def _from_tables(folder: Path) -> Usual:
    """Read the confidences and verdicts of a run from before there was such a file."""
    model, rows = read_summary(folder).get("model"), read_own_table(folder / "ranking.csv")
    families, samples = dict[str, list[Facet]](), {}
    if all(row["confidence"] for row in rows):
        confidence = np.array([float(row["confidence"]) for row in rows])
        families["confidence"] = [Numbers("confidence", confidence)]
        judged = read_own_table(path) if (path := folder / "evaluation.csv").exists() else []
        if len(wrong := {row["id"]: row["wrong"] == "1" for row in judged}) == len(rows):
            verdicts = np.array([wrong[row["id"]] for row in rows])
            samples["confidence"] = Sample(-confidence, verdicts, np.ones(len(rows)))
    families["predictions"] = [Categories("the prediction", [row["prediction"] for row in rows])]
    return Usual(
        task=model and model.get("task"),
        model=model and model["sha256"],
        side=Side(len(rows), families),
        samples=samples,
        recipes={"confidence": ""},
    )
