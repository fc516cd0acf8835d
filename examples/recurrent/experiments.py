"""The experiments of *Test Metrics for Recurrent Neural Networks*, on the models of train.py.

Usage: python examples/recurrent/experiments.py
Prints Markdown tables. Every suite has the budget for 2,000 mutants by the paper's own strategy,
less what rechecks and shrinking take.
"""

import csv
from functools import cache

import numpy as np
from subjects import FOLDER, trained

import askance

TESTS, ORIGINALS, CALIBRATION = 2000, 500, 600
SHOWN = ("neuron", "cell", "gate", "sequence_positive", "sequence_negative")
MODELS = {
    "mnist": {"sequence_window": (19, 23)},
    "imdb": {"sequence_window": (480, 484), "steps": 500},
    "lipophilicity": {"sequence_window": (70, 74), "steps": 80},
}
SEARCHES = {
    # A gradient mutant costs three backward steps on average, and then its own test.
    "mnist": {"norm": "l2", "radius": 2.0, "budget": 7 * TESTS},
    "imdb": {"radius": 0.2, "budget": TESTS},
    "lipophilicity": {"task": "regress", "budget": TESTS},
}


@cache
def inputs(name: str, part: str):
    if name == "mnist":
        return np.load(FOLDER / f"mnist-{part}.npy")
    with (FOLDER / f"{name}-{part}.csv").open(encoding="utf-8", newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


def subject(name: str) -> dict:
    vocabulary = None if name == "mnist" else FOLDER / f"{name}-vocabulary.json"
    return {"model": trained(name), "vocabulary": vocabulary, **MODELS[name]}


@cache
def suite(name: str, **changes) -> dict:
    search = SEARCHES[name] | {"budget": SEARCHES[name]["budget"] + ORIGINALS + CALIBRATION}
    reference = inputs(name, "train")[:CALIBRATION]
    options = subject(name) | search | {"sample": ORIGINALS, "strategy": "paper"} | changes
    return askance.fuzz(inputs(name, "test"), reference=reference, **options).summary


def shares(summary: dict, names=SHOWN) -> list[str]:
    return [f"{summary['coverage']['criteria'][name]['coverage']:.0%}" for name in names]


def table(title: str, header: list, rows: list[list]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def neuron_saturation() -> None:
    sizes, rows = (1, 3, 7, 20, 100), []
    for name in MODELS:
        runs = (askance.cover(inputs(name, "test")[:size], **subject(name)) for size in sizes)
        rows.append([name, *(f"{run.coverage['neuron']:.0%}" for run in runs)])
    table("Neuron coverage after so many test inputs", ["Model", *sizes], rows)


def thresholds() -> None:
    rows = []
    for criterion, values in {"cell": (3, 6, 9), "gate": (0.71, 0.78, 0.85)}.items():
        for value in values:
            settings = {f"{criterion}_threshold": value, "goal": f"{criterion}=0.9"}
            run = suite("mnist", batch_size=64, **settings)
            figures = run["mutants"], run["adversarial"], *shares(run, [criterion])
            rows.append([criterion, value, *figures])
    header = ["Criterion", "Threshold", "Mutants", "Adversarial", "Coverage"]
    table("MNIST thresholds, stopping at 90% coverage", header, rows)


def sets_of_originals() -> None:
    runs = {(name, seed): suite(name, seed=seed) for name in MODELS for seed in range(3)}
    rows = [
        [*key, r["mutants"], *shares(r), f"{r['adversarial_rate']:.1%}"] for key, r in runs.items()
    ]
    table("Three sets of originals", ["Model", "Seed", "Mutants", *SHOWN, "Adversarial"], rows)


def symbols() -> None:
    rows = [
        [name, *shares(suite(name, seed=0), SHOWN[3:]), *shares(suite(name, symbols=3), SHOWN[3:])]
        for name in MODELS
    ]
    table("Two against three symbols", ["Model", "2, P", "2, N", "3, P", "3, N"], rows)


def radius() -> None:
    rows = []
    for name, radii in {"mnist": (0.5, 1, 2, 4), "imdb": (0.05, 0.1, 0.2)}.items():
        for value in radii:
            is_usual = value == SEARCHES[name]["radius"]
            run = suite(name, seed=0) if is_usual else suite(name, radius=value)
            figures = f"{run['adversarial_rate']:.1%}", f"{run['mean_perturbation'] or 0:.3f}"
            rows.append([name, value, *figures, run["originals_broken"]])
    table("Radius", ["Model", "Radius", "Adversarial", "Mean perturbation", "Broken of 500"], rows)


def minimal_suites() -> None:
    results = suite("mnist", seed=0)["coverage"]["criteria"]
    rows = [
        [
            name,
            results[name]["minimal_suite"],
            *(f"{results[name]['suite_coverage'][o]:.0%}" for o in SHOWN),
        ]
        for name in SHOWN
    ]
    table("MNIST minimal suites under the other criteria", ["Suite for", "Tests", *SHOWN], rows)


if __name__ == "__main__":
    for experiment in (
        neuron_saturation,
        thresholds,
        sets_of_originals,
        symbols,
        radius,
        minimal_suites,
    ):
        experiment()
