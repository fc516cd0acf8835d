"""Auditing sets of labels: which one to add, and which to drop."""

import numpy as np
from scipy.special import expit

from askance.arrays import Array
from askance.auditing.findings import Findings
from askance.auditing.tags import any_of, chances_of_change
from askance.core.classes import Classes, same_classes
from askance.core.inputs import Target
from askance.core.predictions import percent
from askance.errors import AskanceError, listing
from askance.scratch import pick
from askance.tasks.auditing import AuditRequest, AuditServices
from askance.tasks.classify.matching import classes_of_labels, match_labels
from askance.tasks.features import Features, find_copies, needs_heads
from askance.tasks.foresight import PreparedExpert
from askance.tasks.multilabel.label_sets import are_multi_hot, label_sets, labels_among, spelled_out
from askance.tasks.multilabel.predictions import as_cell, classes_of, read_tagged
from askance.tasks.plain_audit import AuditedPlainly, Heard, outputs_of, prepared_models
from askance.tasks.task import Task


def audit_tags(task: Task, request: AuditRequest, services: AuditServices) -> AuditedPlainly:
    inputs, notes = request.inputs, list(request.inputs.notes)
    targets = list(task.targets(inputs).values())
    prepared = prepared_models(request, services, task)
    classes = _settle_classes(request, prepared, targets)
    marked, features = _marks(targets, classes), None
    said = [f"The {len(classes):,} labels are {listing(classes.titles)}."]
    if needs_heads(request):
        sets = np.unique(marked, axis=0, return_inverse=True)[1]
        features = Features(request, services, sets, len(classes), find_copies(inputs))
        said += features.in_words
    services.understood(inputs, said)

    experts, neighbours = [], None
    for outputs in outputs_of(request, prepared):
        tagged = read_tagged(outputs, request.classes)
        if len(tagged.classes) != len(classes):
            raise AskanceError(
                f"{outputs.stored.model} scores {len(tagged.classes)} labels, but there are "
                f"{len(classes)}; use an expert trained for the same task."
            )
        order = same_classes(classes.names, tagged.classes.names)
        experts.append((outputs.stored.model, tagged.log_odds[:, order]))
    if features is not None:
        from askance.auditing.learners import heads_on_labels, trees_on_labels

        features.gather(notes)
        experts += features.fitted(marked, heads_on_labels, trees_on_labels)
        neighbours = features.neighbours()[1]

    against, pooled = chances_of_change([each for _, each in experts], marked, request.seed)
    # The likeliest change is suggested in any case, for when decisions raise a row's chance.
    changed = against > 0
    changed[np.arange(len(marked)), against.argmax(axis=1)] = True
    given, rivals = (_numbers(each) for each in (marked, marked ^ changed))
    scores, titles = any_of(against), classes.titles
    right = np.exp(-np.logaddexp(0, np.where(changed, -against, against)).sum(axis=1))
    kinds = np.select(
        [scores < 0.5, against.max(axis=1) > 0], ["fine", "wrong_label"], "unclear_input"
    )
    is_sure = all(np.isin(np.abs(each), np.abs(each).max()).all() for _, each in experts)
    if is_sure:
        notes.append("The experts give no probabilities, so the scores are only an order.")
    reasons = [
        " ".join(
            _reason(titles[n], marked[row, n], pooled[row, n], against[row, n]) for n in labels
        )
        for row, labels in enumerate(_numbers(changed))
    ]
    return AuditedPlainly(
        inputs=inputs,
        classes=classes,
        found=Findings(scores, kinds.tolist(), reasons, None if is_sure else right),
        given=[as_cell([titles[n] for n in each]) for each in given],
        rivals=[as_cell([titles[n] for n in each]) for each in rivals],
        reviewed=(given, rivals),
        experts=[Heard(name, each, _agreement(each > 0, marked)) for name, each in experts],
        disputed=int(np.any([((each > 0) != marked).any(axis=1) for _, each in experts], 0).sum()),
        more={
            name: [as_cell(pick(titles, np.flatnonzero(row))) for row in cells & (against > 0)]
            for name, cells in (("add", ~marked), ("drop", marked))
        },
        neighbours=neighbours,
        notes=notes,
    )


def _settle_classes(
    request: AuditRequest, prepared: list[PreparedExpert], targets: list[Target]
) -> Classes:
    """Take the user's classes, else an expert's, else those among the labels."""
    inputs, classes = request.inputs, request.classes
    if classes is None and request.logs:
        classes = read_tagged(request.logs[0], None).classes
    elif classes is None and prepared:
        classes = classes_of(
            prepared[0].glance.classes, prepared[0].glance.first()["scores"].shape[1]
        )
    if inputs.label_names is not None:
        named = classes_of(inputs.label_names, len(inputs.label_names))
        return named if classes is None else match_labels(classes, inputs).classes
    if classes is not None:
        return classes
    if are_multi_hot(marks := [spelled_out(target, None) for target in targets]):
        return Classes.numbered(len(marks[0]))
    if not (labels := labels_among(targets)):
        raise AskanceError(f"Every list of labels in {inputs.source} is empty; fill some in.")
    return classes_of_labels(sorted(labels))


def _marks(targets: list[Target], classes: Classes) -> Array:
    sets, marked = label_sets(targets, classes), np.zeros((len(targets), len(classes)), bool)
    if unknown := set[str]().union(*(each.unknown for each in sets)):
        raise classes.lacks(unknown)
    for row, each in zip(marked, sets, strict=True):
        row[list(each.numbers)] = True
    return marked


def _numbers(marked: Array) -> list[list[int]]:
    return [np.flatnonzero(row).tolist() for row in marked]


def _reason(label: str, is_given: bool, pooled: float, against: float) -> str:
    chance = percent(float(expit(pooled)))
    if against > 0:
        return f"{'Drop' if is_given else 'Add'} {label}: the experts give it {chance}."
    return f"The least sure is {label}, {'given' if is_given else 'left out'} at {chance}."


def _agreement(said: Array, marked: Array) -> str:
    return f"F1 {2 * (said & marked).sum() / max(said.sum() + marked.sum(), 1):.3f}"
