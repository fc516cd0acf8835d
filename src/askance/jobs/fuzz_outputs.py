"""A fuzz run's files, and what its report shows beyond the summary."""

from dataclasses import asdict
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.fuzzing.driver import Driver, Failure, Tests
from askance.inputs.records import Inputs, pick
from askance.jobs.measuring import Measured
from askance.jobs.previews import array_preview, molecule_preview
from askance.jobs.testbed import Testbed
from askance.runs.failures import StoredFailures, save_failures, save_mutants
from askance.runs.folder import write_table

_SHOWN_FAILURES, _RADIUS_POINTS, _WORDS_AROUND = 24, 20, 8


def nearest_first(driver: Driver) -> list[Failure]:
    return sorted(driver.failures.values(), key=lambda failure: (failure.distance, failure.owner))


def stored_failures(driver: Driver, ids: list[str], settings: dict[str, Any]) -> StoredFailures:
    failures, space = nearest_first(driver), driver.space
    owners = np.array([failure.owner for failure in failures], int)
    originals = space.originals[owners]
    inputs = np.array([failure.input for failure in failures], originals.dtype).reshape(
        originals.shape
    )
    lengths = None if space.lengths is None else space.lengths[owners]
    return StoredFailures([ids[owner] for owner in owners], originals, inputs, lengths, settings)


def write_failures(folder: Path, driver: Driver, stored: StoredFailures) -> dict[str, list[Any]]:
    """Returns the columns of `failures.csv`."""
    failures, width = nearest_first(driver), driver.before.shape[1]
    columns: dict[str, list[Any]] = {
        "original": stored.ids,
        "before": driver.oracle.describe(driver.before[[failure.owner for failure in failures]]),
        "after": driver.oracle.describe(
            np.reshape([failure.outputs for failure in failures], (-1, width))
        ),
        "distance": [failure.distance for failure in failures],
        "found_by": [failure.found_by for failure in failures],
    }
    if stored.inputs.dtype == object:
        columns |= {"original_text": stored.originals.tolist(), "mutant": stored.inputs.tolist()}
    elif stored.inputs.ndim == 3:
        moves = stored.inputs.astype(float) - stored.originals
        columns["testrnn_distance"] = [
            float(np.linalg.norm(m, 2) / max(int(np.count_nonzero(m)), 1)) for m in moves
        ]
    save_failures(folder, stored)
    write_table(folder / "failures.csv", columns)
    return columns


def by_radius(driver: Driver) -> dict[str, list[Any]] | None:
    """The mutants and shrinking steps, and the stored failures, that lie within each radius."""
    distances = np.concatenate([*driver.distances, [d for d, _ in driver.shrinking_steps]])
    adversarial = np.concatenate([*driver.adversarial, [f for _, f in driver.shrinking_steps]])
    if not distances.any():
        return None
    radii = np.linspace(0, max(driver.space.radius, distances.max()), _RADIUS_POINTS + 1)[1:]
    failing = np.array([failure.distance for failure in driver.failures.values()])

    def mean(values: Array) -> float | None:
        return float(values.mean()) if values.size else None

    return {
        "radius": radii.tolist(),
        "adversarial_rate": [mean(adversarial[distances <= radius]) for radius in radii],
        "mean_perturbation": [mean(failing[failing <= radius]) for radius in radii],
        "originals_broken": [int((failing <= radius).sum()) for radius in radii],
    }


def failure_cards(
    stored: StoredFailures, columns: dict[str, list[Any]], kind: str
) -> list[dict[str, Any]]:
    cards = []
    for row in range(min(len(stored.ids), _SHOWN_FAILURES)):
        card = {
            name: columns[name][row]
            for name in ("original", "before", "after", "distance", "found_by")
        }
        pair = stored.originals[row], stored.inputs[row]
        if kind == "text":
            card["words"] = _word_differences(*(text.split() for text in pair))
        elif kind == "smiles":
            card["panels"] = list(map(molecule_preview, pair))
        else:
            steps = None if stored.lengths is None else stored.lengths[row]
            original, mutant = (np.squeeze(values[:steps]).astype(float) for values in pair)
            if kind == "series":
                card["series"] = _most_changed(original, mutant)
            else:
                card["panels"] = [
                    array_preview(v, 192) for v in (original, mutant, mutant - original)
                ]
        cards.append(card)
    return cards


def _most_changed(original: Array, mutant: Array) -> dict[str, Any]:
    before, after = (
        np.atleast_1d(values).reshape(len(np.atleast_1d(values)), -1)
        for values in (original, mutant)
    )
    features = np.sort(np.argsort(-np.abs(after - before).sum(axis=0), kind="stable")[:3])
    shown = {"original": before, "mutant": after}
    return {
        "features": features.tolist(),
        **{name: v[-400:, features].T.tolist() for name, v in shown.items()},
    }


def _word_differences(before: list[str], after: list[str]) -> list[tuple[str, str]]:
    """Pieces marked "same", "del" or "ins", with long unchanged stretches cut short."""
    pieces = []
    for change, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change != "equal":
            pieces += [("del", " ".join(before[a:b])), ("ins", " ".join(after[c:d]))]
        elif b - a > 3 * _WORDS_AROUND:
            pieces.append(
                (
                    "same",
                    " ".join([*before[a : a + _WORDS_AROUND], "…", *before[b - _WORDS_AROUND : b]]),
                )
            )
        else:
            pieces.append(("same", " ".join(before[a:b])))
    return [piece for piece in pieces if piece[1]]


def outcome(driver: Driver) -> dict[str, Any]:
    distances, adversarial = np.concatenate(driver.distances), np.concatenate(driver.adversarial)
    return {
        "evaluations": driver.spent,
        "originals_broken": len(driver.failures),
        "mutants": len(distances),
        "adversarial": int(adversarial.sum()),
        "adversarial_rate": float(adversarial.sum() / max(len(distances), 1)),
        "mean_perturbation": float(distances[adversarial].mean()) if adversarial.any() else None,
        "goal_reached": driver.goal_reached,
        "phases": {
            name: asdict(phase) for name, phase in driver.phases.items() if phase.evaluations
        },
    }


def search_notes(driver: Driver, bed: Testbed) -> list[str]:
    notes = {
        "No mutant was both new and within the radius; raise --radius, or check the mutator.": not (
            sum(map(len, driver.distances)) or driver.goal_reached
        ),
        f"{driver.unstable:,} failures did not hold when run alone, and were dropped; "
        "the model is random, or depends on its batch.": driver.unstable > 0,
        "No gradient reaches the inputs, so the search did without.": bed.kind
        in ("image", "series")
        and not driver.subject.differentiable,
    }
    return [note for note, applies in notes.items() if applies]


def write_suites(folder: Path, measured: Measured, corpus: Tests, originals: Inputs) -> None:
    ids = pick(originals.ids, corpus.owners)
    if corpus.inputs.dtype == object:
        measured.write(folder, original=ids, text=corpus.inputs.tolist())
        return
    rows = np.unique([row for suite in measured.suites.values() for row in suite]).astype(int)
    lengths = None if originals.lengths is None else originals.lengths[corpus.owners[rows]]
    save_mutants(folder / "suites.npz", pick(ids, rows), corpus.inputs[rows], lengths)
    measured.write(folder, original=ids, row=rows.searchsorted(np.arange(len(ids))).tolist())
