"""A small run of every job and task, each made on first use, for the tests of their pages."""

from contextlib import chdir
from functools import cache
from pathlib import Path

import days
import generators
import numpy as np
import pandas as pd
import subjects
import tabular
from PIL import Image
from sklearn.datasets import load_digits

import askance

# It stands in every text, cell and id that a redacted page must not show.
SECRET = "zqsecret"
THINGS = ["airplane", "automobile", "bird", "laptop", "notebook"]


def texts(count=300, seed=0, skill=0.0):
    """A log whose model fails on one word. With `skill`, it does so less."""
    generator = np.random.default_rng(seed)
    has_word, luck = generator.random(count) < 0.2, generator.random(count)
    confidence = 1 - 0.4 * generator.random(count) ** 2
    is_wrong = luck < 1 - confidence + (0.7 - skill) * has_word
    return [
        {
            "id": f"{SECRET}{n}",
            "text": f"{subjects.sentence(8, n)} {SECRET if has_word[n] else 'plain'}",
            "prediction": THINGS[(n + is_wrong[n]) % 2],
            "confidence": confidence[n],
            "label": THINGS[n % 2],
        }
        for n in range(count)
    ]


def photos(out):
    """Audit pictures whose every tenth label is wrong, and whose last two classes look alike."""
    digits, generator = load_digits(), np.random.default_rng(0)
    rows = np.flatnonzero(digits.target < 5)[:200]
    truth, table = digits.target[rows], []
    labels = np.where(np.arange(200) % 10, truth, (truth + 2) % 5)
    seen = np.where(truth < 3, truth, generator.integers(3, 5, 200))
    logits = np.eye(5)[seen] * np.where(truth < 3, 7, 2)[:, None] + generator.normal(size=(200, 5))
    logits[:, 3:] += 4 * (truth >= 3)[:, None]
    for n, row in enumerate(rows):
        name = f"{THINGS[labels[n]]}/{SECRET}{n}.png"
        (path := Path("pictures", name)).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((digits.images[row] * 15).astype(np.uint8)).resize((64, 48)).save(path)
        table.append({"id": name, **{f"logit_{t}": logits[n, c] for c, t in enumerate(THINGS)}})
    log = subjects.write_csv(Path("said.csv"), table)
    return askance.audit("pictures", predictions=log, out=out)


def numbers(count=200):
    table, generator = tabular.loans(count).drop(columns="label"), np.random.default_rng(0)
    label = table["Age"] * 10.5 + generator.normal(0, 9, count) + 400 * (table.index % 40 == 0)
    return table.assign(job=SECRET + table.job, prediction=table["Age"] * 10.5, label=label)


def tags(count=200):
    chances = np.random.default_rng(0).beta(0.2, 0.3, (count, 3))
    marked = (chances > 0.5) ^ (np.arange(count)[:, None] % 30 == np.arange(3))
    return [
        {
            "text": f"{SECRET} {subjects.sentence(7, n)}",
            **{f"prob_{name}": chances[n, place] for place, name in enumerate(THINGS[:3])},
            "label": np.array(THINGS[:3])[marked[n]].tolist(),
        }
        for n in range(count)
    ]


def questions():
    return [
        {"context": f"a0 c{n % 9} b{n % 5}", "question": f"{SECRET} {n}", "answers": [f"b{n % 5}"]}
        for n in range(60)
    ]


def moody(texts):
    return np.array([[0.8, 0.2] if "terrible" in text else [0.3, 0.7] for text in texts])


def ranked(log, out, **options):
    return askance.rank(predictions=log, out=out, **options)


RUNS = {
    "texts": lambda out: ranked(texts(), out),
    "better": lambda out: ranked(texts(skill=0.6), out),
    "unlabelled": lambda out: ranked(days.day(200, labelled=False), out, select=6, for_="accuracy"),
    "usual": lambda out: ranked(days.day(1500, weak=0.3), out, accept_error=0.12),
    "monday": lambda out: ranked(
        days.day(400, 1, labelled=False).assign(region=SECRET),
        out,
        against=made("usual"),
        fail_on_drift=True,
    ),
    "numbers": lambda out: ranked(numbers(), out, tolerance=20),
    "tags": lambda out: ranked(tags(), out),
    "generated": lambda out: ranked(generators.logged(60), out),
    "questions": lambda out: askance.rank(
        questions(), model=subjects.word_picker(), reference=questions(), map_points=0, out=out
    ),
    "series": lambda out: askance.rank(
        subjects.sequences(30),
        model=subjects.Reader(),
        reference=subjects.sequences(60, 1),
        out=out,
    ),
    "photos": photos,
    "audited-texts": lambda out: askance.audit(
        texts(),
        predictions=np.eye(2)[np.arange(300) % 2 ^ (np.arange(300) < 9)] * 0.9 + 0.05,
        classes=THINGS[:2],
        reference=texts(3),
        out=out,
    ),
    "audited-numbers": lambda out: askance.audit(predictions=numbers(), out=out),
    "audited-tags": lambda out: askance.audit(predictions=tags(), out=out),
    "audited-answers": lambda out: askance.audit(
        questions(), model=subjects.word_picker(), out=out
    ),
    "taxonomy": lambda out: askance.taxonomy([*THINGS, "car", "poodle", "dog"], out=out),
    "cover": lambda out: askance.cover(
        subjects.sequences(20),
        model=subjects.Reader(),
        reference=subjects.sequences(99, 1),
        out=out,
    ),
    "fuzzed-texts": lambda out: askance.fuzz(
        [f"The {SECRET} film {n} was terrible." for n in range(10)],
        model=askance.Model(moody, task="classify", classes=["bad", "good"]),
        out=out,
    ),
    "fuzzed-series": lambda out: askance.fuzz(
        subjects.sequences(3),
        model=subjects.Reader(),
        kind="series",
        radius=0.9,
        budget=200,
        out=out,
    ),
    "replay": lambda out: askance.replay(made("fuzzed-series"), model=subjects.Reader(), out=out),
    "trace": lambda out: askance.trace(subjects.sequences(9), model=subjects.Reader(), out=out),
    "apply": lambda out: askance.apply(
        pd.DataFrame(texts()), decisions={f"{SECRET}0": "automobile"}, out=out
    ),
    "export": lambda out: askance.export(made("texts"), out=out),
    "compared": lambda out: askance.report([made("texts"), made("better")], out=out),
    "trend": lambda out: askance.report([made("usual"), made("monday")], out=out),
    "together": lambda out: askance.report([made("numbers"), made("photos")], out=out),
}


@cache
def made(name):
    """Make a run in the working folder, and return its folder's name."""
    RUNS[name](name)
    return name


def folder_of(name, root):
    with chdir(root):
        return root / made(name)
