"""Random commands, run on one folder that holds a user's files, lose no file and no label."""

import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import subjects

import askance
from askance import AskanceError

POINTS = subjects.points(40)
MODEL = subjects.perceptron()
HARMLESS = ["notes.txt", "traces/mine.npy", "earlier/1/ranking.csv", ".lock", "data/a.csv"]
CLASHING = ["report.html", "selected.csv", "labelled.csv", "evaluation.csv", "conftest.py", "t.csv"]


class Person:
    """Works in the folder `work`, and remembers all that must not be lost."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.files, self.edits, self.typed, self.passed = {}, [], {}, {}
        self.finished = 0
        subjects.write_csv(Path("t.csv"), [{"text": n, "label": n % 2} for n in range(4)])

    def options(self):
        return {"out": "work", "overwrite": self.random.random() < 0.5}

    def is_askances(self, name):
        return Path("work", name).exists() and Path("work", name) not in self.files

    def save_a_file(self):
        path = Path("work", self.random.choice(HARMLESS * 2 + CLASHING))
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.files.setdefault(path, f"mine {self.random.random()}"))

    def write_in_a_result(self):
        if self.is_askances(name := self.random.choice(["ranking.csv", "changes.csv"])):
            self.edits.append(remark := f"remark {self.random.random()}")
            with Path("work", name).open("a") as file:
                file.write(remark)

    def fill_in(self):
        if self.is_askances("selected.csv"):
            rows = subjects.read_csv(path := Path("work/selected.csv"))
            for row in rows[: self.random.randint(1, 4)]:
                row["label"] = self.typed.setdefault(row["id"], str(self.random.randrange(3)))
            subjects.write_csv(path, rows)

    def rank(self):
        names = self.random.choice([[], ["selected.csv"], ["labelled.csv", "selected.csv"]])
        files = [Path("work", name) for name in names if self.is_askances(name)]
        given = {row["id"]: row["label"] for f in files for row in subjects.read_csv(f)}
        options = {
            "select": self.random.choice([None, 4, 4]),
            "sample": self.random.choice([None] * 5 + [30]),
            "labels": self.random.choice([None, np.arange(40) % 3]),
        }
        askance.rank(POINTS, model=MODEL, labelled=files, map_points=0, **options | self.options())
        self.passed |= {name: label for name, label in given.items() if label}

    def run_another_job(self):
        choice, decisions = self.random.randrange(4), {self.random.randrange(4): 1}
        if choice == 0:
            askance.apply("t.csv", decisions=decisions, **self.options())
        elif choice == 1:
            askance.trace(POINTS, model=MODEL, out="work")
        elif choice == 2:
            askance.fuzz(POINTS[:3], model=MODEL, budget=30, **self.options())
        else:
            askance.taxonomy(["cat", "dog"], **self.options())

    def check(self):
        assert {path: path.read_text() for path in self.files} == self.files
        tables = [path for path in Path("work").rglob("*.csv") if path not in self.files]
        everything = "".join(path.read_text() for path in tables)
        assert all(remark in everything for remark in self.edits)
        labels = [
            (row["id"], row["label"])
            for path in tables
            if path.name in ("selected.csv", "labelled.csv")
            for row in subjects.read_csv(path)
        ]
        assert self.typed.items() <= set(labels)
        if self.passed:
            kept = subjects.read_csv(Path("work/labelled.csv"))
            assert self.passed.items() <= {(row["id"], row["label"]) for row in kept}


@pytest.mark.parametrize("seed", range(12))
def test_nothing_is_lost(seed, tmp_path, monkeypatch, plain_pages):
    monkeypatch.chdir(tmp_path)
    person = Person(seed)
    jobs = [person.rank] * 5 + [person.run_another_job] if seed % 3 else [person.run_another_job]
    for _ in range(20):
        for step in (person.save_a_file, person.write_in_a_result, person.fill_in):
            if person.finished and person.random.random() < 0.6:
                step()
        with suppress(AskanceError):
            person.random.choice(jobs if person.finished else jobs[:1])()
            person.finished += 1
        person.check()
    assert person.finished > 1
