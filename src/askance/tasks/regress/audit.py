"""Auditing numbers: which lie too far from what is expected of their inputs."""

import numpy as np

from askance.arrays import Array
from askance.auditing.findings import Findings
from askance.auditing.tags import any_of
from askance.auditing.values import Scale, expect
from askance.core.cells import cell_text
from askance.core.inputs import Inputs
from askance.errors import AskanceError
from askance.tasks.auditing import AuditRequest, AuditServices
from askance.tasks.features import Features, find_copies, needs_heads
from askance.tasks.plain_audit import AuditedPlainly, Heard, outputs_of, prepared_models
from askance.tasks.regress.predictions import numbers_in
from askance.tasks.task import Task

# The plain rule flags an error of this many standard deviations.
_PLAIN_DEVIATIONS = 3
_LEAST_TO_TELL = 50


def audit_values(task: Task, request: AuditRequest, services: AuditServices) -> AuditedPlainly:
    inputs, notes = request.inputs, list(request.inputs.notes)
    values, features = _values(task, inputs), None
    prepared, scale = prepared_models(request, services, task), Scale.of(values)
    if needs_heads(request):
        ranks = np.unique(values[:, 0], return_inverse=True)[1]
        features = Features(request, services, ranks, values.shape[1], find_copies(inputs))
    services.understood(inputs, [] if features is None else features.in_words)

    experts, scaled, neighbours = [], scale.apply(values), None
    for outputs in outputs_of(request, prepared):
        name, said = outputs.stored.model, outputs.arrays["scores"].astype(np.float64)
        if said.shape != values.shape or not np.isfinite(said).all():
            raise AskanceError(
                f"{name} must predict {values.shape[1]} finite numbers for each input, as many as "
                f"the labels have, and gives {said.shape[1]}; use an expert for the same task."
            )
        experts.append((name, scale.apply(said)))
    outside = len(experts)
    if features is not None:
        from askance.auditing.learners import heads_on_values, trees_on_values

        features.gather(notes)
        experts += features.fitted(scaled, heads_on_values, trees_on_values)
        name, neighbours = features.neighbours()
        if neighbours.are_telling:
            experts.append((name, np.median(scaled[neighbours.rows], axis=1)))

    fits = [
        expect([each[:, n] for _, each in experts], column) for n, column in enumerate(scaled.T)
    ]
    likely, deviations, against = np.stack(fits, axis=2)
    expected, low, high = (scale.undo(likely + n * deviations) for n in (0, -2, 2))
    # Of several outputs, only the suspect ones change.
    is_changed = (against > 0) | (against == against.max(axis=1, keepdims=True))
    rounded = np.where(is_changed, _rounded(expected, values, (high - low) / 4), values)
    scores, given, rivals = any_of(against), _cells(values), _cells(rounded)
    reasons = [
        f"The experts expect {_short(expected[row, n])}, most likely from {_short(low[row, n])} to "
        f"{_short(high[row, n])}" + (f", for output {n + 1}." if len(fits) > 1 else ".")
        for row, n in enumerate(against.argmax(axis=1).tolist())
    ]
    errors = [np.abs(scale.undo(each) - values) for _, each in experts]
    is_far = [error > _PLAIN_DEVIATIONS * np.sqrt((error**2).mean(axis=0)) for error in errors]
    kinds = np.where(scores < 0.5, "fine", "wrong_label").tolist()
    notes += [note for name, each in experts[:outside] for note in _misfit(name, each, scaled)]
    return AuditedPlainly(
        inputs=inputs,
        classes=None,
        found=Findings(scores, kinds, reasons, np.zeros(len(scores))),
        given=given,
        rivals=rivals,
        reviewed=(given, rivals),
        experts=[
            Heard(name, each, f"median error {np.median(error):.4g}")
            for (name, each), error in zip(experts, errors, strict=True)
        ],
        disputed=int(np.any(is_far, axis=(0, 2)).sum()),
        more={"expected": [" ".join(map(_short, row)) for row in expected.tolist()]},
        neighbours=neighbours,
        notes=notes,
    )


def _values(task: Task, inputs: Inputs) -> Array:
    rows = [numbers_in(target) for target in task.targets(inputs).values()]
    for name, row in zip(inputs.ids, rows, strict=True):
        if len(row) != len(rows[0]) or not np.isfinite(row).all():
            raise AskanceError(
                f"The id {name} of {inputs.source} has a label that is not {len(rows[0])} plain "
                "numbers, as the first is; write them alike, as 1234.5, or leave it blank."
            )
    return np.array(rows)


def _rounded(expected: Array, values: Array, deviations: Array) -> Array:
    """Keep only the digits that mean something, and whole numbers whole."""
    steps = 10 ** np.floor(np.log10(np.maximum(deviations, 1e-12)) - 1)
    steps = np.where((values == values.round()).all(axis=0), np.maximum(steps, 1), steps)
    return np.asarray(
        np.vectorize(lambda n: float(f"{n:.12g}"))(np.round(expected / steps) * steps + 0.0)
    )


def _misfit(name: str, said: Array, given: Array) -> list[str]:
    """Warn of an expert whose rows or units seem not to be the labels'."""
    said, given = said[:, 0], given[:, 0]
    if len(given) < _LEAST_TO_TELL or not (np.ptp(said) and np.ptp(given)):
        return []
    if np.corrcoef(said, given)[0, 1] < 0.1:
        return [f"{name} hardly follows the labels; check that its rows are in their order."]
    if abs(np.median(said - given)) > given.std():
        return [f"{name} is far off throughout, which was corrected for; check its units."]
    return []


def _short(number: float) -> str:
    return str(cell_text(float(f"{number:.5g}")))


def _cells(numbers: Array) -> list[str]:
    return [" ".join(str(cell_text(number)) for number in row) for row in numbers.tolist()]
