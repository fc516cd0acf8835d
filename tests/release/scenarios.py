"""Every job on small inputs, and what it writes as plain data."""

import csv
import json
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import subjects
from PIL import Image
from torch import nn

import askance

STORED = Path(__file__).with_name("stored")
# Prose, versions, and hashes of floats or bytecode, which differ between machines.
UNPINNED_VALUES = re.compile(r"^versions|notes|(^experts.*|^model\.)sha256|store$")
CLASSES = ["dog", "poodle", "laptop", "notebook", "crane", "cat", "fox", "hen", "owl", "ant"]


def write_inputs():
    """Put the models and the data files in the working folder."""
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    texts = [
        {"id": f"t{n}", "text": subjects.sentence(6, n), "label": ["bad", "good"][n % 2]}
        for n in range(20)
    ]
    subjects.write_csv(Path("texts.csv"), texts)
    subjects.write_squad(Path("dev.json"), subjects.questions(10))
    subjects.write_squad(Path("train.json"), subjects.questions(24, seed=1))
    np.save("steps.npy", subjects.sequences(12))
    for n in range(6):
        (folder := Path("photos", ["cat", "dog"][n % 2])).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (1, 1), (40 * n, 210 - 30 * n, 70)).save(folder / f"{n}.bmp")


def rank_round(out, **options):
    model, inputs, _ = subjects.overconfident(90)
    return askance.rank(inputs, model=model, map_points=0, out=out, **options)


def second_round(out):
    table = rank_round(None, select=60, for_="accuracy").selected
    table["label"] = subjects.overconfident(90)[2][list(map(int, table["id"]))].tolist()
    return rank_round(out, labelled=table, select=5)


def rank_arrays(out):
    return askance.rank(
        subjects.points(16),
        model=subjects.fixed_perceptron(),
        reference=subjects.points(200, 1),
        labels=np.arange(16) % 3,
        scores="lsa,mdsa,dsa,mlsa,knn",
        expert=askance.Model(subjects.fixed_perceptron(), decode=lambda scores: scores.flip(1)),
        max_drift=0.9,
        select=4,
        out=out,
    )


# The default rule has changed since, and the released one keeps its name.
audit_as_released = partial(askance.audit, rule="pooled")


def audit_predictions(out):
    probs, labels, _ = subjects.noisy_predictions(60)
    return audit_as_released(
        predictions=probs, labels=labels, classes=CLASSES, max_suspect=1, out=out
    )


def apply_two(out):
    decisions = [{"id": "t0", "label": "good"}, {"id": "t3", "decision": "remove"}]
    return askance.apply("texts.csv", decisions=decisions, out=out)


def fuzz_series(out, **options):
    return askance.fuzz("steps.npy", model="lstm.keras", radius=0.3, budget=300, out=out, **options)


def report_two(out):
    options = {"model": nn.Identity(), "labels": np.arange(12) % 4, "map_points": 0}
    old = askance.rank(subjects.points(12), out="old", **options)
    options["model"] = askance.Model(nn.Identity(), decode=lambda scores: scores.flip(1))
    return askance.report([old, askance.rank(subjects.points(12), out="new", **options)], out=out)


SCENARIOS = {
    "rank-questions": lambda out: askance.rank(
        "dev.json", model="qa", reference="train.json", select=3, map_points=0, out=out
    ),
    "rank-texts": lambda out: askance.rank("texts.csv", model="own.py:build", select=3, out=out),
    "rank-pictures": lambda out: askance.rank(
        "photos", model=askance.Model(nn.Flatten(), classes=["cat", "dog", "fox"]), out=out
    ),
    "rank-arrays": rank_arrays,
    "rank-second-round": second_round,
    "trace": lambda out: askance.trace("dev.json", model="qa", recheck=True, out=out),
    "audit-predictions": audit_predictions,
    "audit-texts": lambda out: audit_as_released("texts.csv", model="own.py:build", out=out),
    "audit-heads": lambda out: audit_as_released(
        subjects.points(30), labels=subjects.points(30)[:, :2].argmax(axis=1), out=out
    ),
    "audit-answers": lambda out: audit_as_released("dev.json", model="qa", out=out),
    "taxonomy": lambda out: askance.taxonomy(CLASSES, out=out),
    "cover": lambda out: askance.cover(
        "steps.npy", model="lstm.keras", symbols=2, min_coverage=0.1, out=out
    ),
    "fuzz-series": lambda out: fuzz_series(out, symbols=2, baseline=True, max_failures=99),
    "fuzz-texts": lambda out: askance.fuzz("texts.csv", model="own.py:build", budget=200, out=out),
    "replay": lambda out: askance.replay(fuzz_series("run").out, model="lstm.keras", out=out),
    "apply": apply_two,
    "export": lambda out: askance.export(audit_predictions("run"), top=3, out=out),
    "report": report_two,
    "demo": lambda out: askance.demo(out=out),
}
# The demo trains its model, which no two machines do alike.
NAMES_ONLY = {"demo"}


def leaves(node, path=""):
    """Yield each value of a JSON document, under a path such as `experts.0.name`."""
    if isinstance(node, dict | list) and node:
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, f"{path}.{key}" if path else key)
    else:
        yield path, node


def keys_of(node, path=""):
    if isinstance(node, list):
        return {key for child in node for key in keys_of(child, path + "[]")}
    if not isinstance(node, dict):
        return set()
    paths = {f"{path}.{key}".removeprefix("."): child for key, child in node.items()}
    return set(paths).union(*(keys_of(child, inner) for inner, child in paths.items()))


def columns_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    if path.name in ("failures.csv", "replay.csv"):  # rounding orders those of equal distance
        rows.sort()
    return {column[0]: column[1:] for column in zip(header, *rows, strict=True)}


def outputs(name):
    """Run a scenario in the working folder. Return the names in its outputs, and the values."""
    result = SCENARIOS[name](out := Path("out"))
    summary = json.loads((out / "summary.json").read_bytes())
    tables = {path.name: columns_of(path) for path in sorted(out.glob("*.csv"))}
    names = {
        "files": sorted(p.name for p in out.iterdir() if p.is_file() and p.name[0] != "."),
        "summary.json": sorted(keys_of(summary)),
        "to_dict": list(result.to_dict()) if hasattr(result, "to_dict") else [],
        **{file: list(table) for file, table in tables.items()},
    }
    if name in NAMES_ONLY:
        return names, {}
    values = {
        f"summary.json {path}": value
        for path, value in leaves(summary)
        if not UNPINNED_VALUES.search(path)
    }
    for file, table in tables.items():
        # A picture's path is the machine's.
        values |= {f"{file} {c}": list(map(cell_value, table[c])) for c in table if c != "image"}
    return names, values


def cell_value(cell):
    return float(f"{float(cell):.6g}") if re.fullmatch(r"-?\d+\.\d+(e[+-]\d+)?", cell) else cell
