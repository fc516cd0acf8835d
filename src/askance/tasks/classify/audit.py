"""Auditing class labels: gathering the experts, and hearing them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from askance.auditing.confusions import count_confusions, overlapping_pairs
from askance.auditing.expert_checks import expert_warnings, why_no_count
from askance.auditing.experts import Expert
from askance.auditing.findings import ClassFindings, default_k, find, mark_conflicts, mark_cropped
from askance.auditing.pooling import Panel, convene
from askance.core.cells import as_float
from askance.core.classes import Classes
from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.modalities.catalogue import modality_of
from askance.tasks.auditing import AuditRequest, AuditServices
from askance.tasks.classify.audited import AuditedClasses
from askance.tasks.classify.experts import Classifiers, learnable, trained_experts
from askance.tasks.classify.matching import (
    classes_in_words,
    classes_of_labels,
    match_labels,
    placeholder_note,
    placeholders,
)
from askance.tasks.classify.saved_experts import classes_of_saved, saved_expert, saved_in_words
from askance.tasks.features import Features, find_copies, needs_heads
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.senses import pick_senses

_MOST_RATINGS, _MOST_COPIES = 20, 0.2


def audit_classes(request: AuditRequest, services: AuditServices) -> AuditedClasses:
    modality = modality_of(request.inputs)
    classifiers = Classifiers(list(map(services.model, request.models)))
    listed, classes, in_words = _settle_classes(request, classifiers)
    request = _without_placeholders(request, classes)
    inputs = request.inputs
    labels = classes.numbers([str(name) for name in inputs.labels or []])
    k = _settle_k(request.top_k, len(classes))

    experts = [
        saved_expert(part, request.everything, listed, classes).take(request.rows)
        for part in request.saved
    ]
    said = classifiers.checked(inputs, listed)
    said += [saved_in_words(part, listed) for part in request.saved]
    copies, notes, features, neighbours = find_copies(inputs), list(inputs.notes), None, None
    is_table = request.rule == "posterior" and inputs.layout is not None
    if is_table and sum(map(len, copies)) > _MOST_COPIES * len(inputs):
        copies = []  # with so few columns, equal rows are different cases
    if needs_heads(request):
        notes += learnable(labels, classes)
        features = Features(request, services, labels, len(classes), copies)
    services.understood(inputs, [*in_words, *(features.in_words if features else []), *said])

    live_experts = classifiers.experts(inputs, listed, notes)
    experts += live_experts
    if features is not None:
        features.gather(notes)
        # The other rules keep the experts that they were released with.
        experts += trained_experts(features, labels, with_trees=request.rule == "posterior")
        name, neighbours = features.neighbours()
        if request.rule == "posterior" and neighbours.are_telling:
            experts.append(Expert(name, neighbours.votes(labels, len(classes))))
    experts = _distinctly_named(experts)

    panel = convene(experts, labels, len(classes), k, request.seed)
    k = min(k, *(opinion.top_classes.shape[1] for opinion in panel.opinions))
    hierarchy = Hierarchy(pick_senses(classes.names, classes.synsets))
    confusions = count_confusions(panel)
    overlaps = overlapping_pairs(panel, confusions, hierarchy)
    findings = find(
        panel,
        classes.titles,
        hierarchy,
        overlaps,
        rule=request.rule,
        k=k,
        can_show_two=modality.can_show_two_classes and not is_table,
        outliers=np.empty(0, int) if neighbours is None else neighbours.outliers(),
        seed=request.seed,
    )
    if (uncropped := modality.uncropped(inputs)) is not None and classifiers.may_crop(inputs):
        _look_again(findings, classifiers, live_experts, uncropped, panel, listed, request.seed)
    conflicts = mark_conflicts(findings, copies, panel, inputs.ids, classes.titles)
    notes += expert_warnings(panel.opinions, labels, classes.titles)
    if findings.of_rival is not None and (
        cause := why_no_count(panel.opinions, labels, classes.titles)
    ):
        findings.of_rival = None
        notes.insert(
            0, f"There is no count of wrong labels, and the scores are only an order: {cause}."
        )
    if features is not None and _look_measured(classes):
        notes.insert(
            0, f"The labels are {len(classes):,} numbers. If they are amounts, pass --task regress."
        )
    if empty := [classes.titles[n] for n in np.setdiff1d(np.arange(len(classes)), labels)]:
        notes.append(f"No input is labelled as {listing(empty)}.")
    return AuditedClasses(
        inputs=inputs,
        classes=classes,
        hierarchy=hierarchy,
        experts=experts,
        panel=panel,
        found=findings,
        neighbours=neighbours,
        confusions=confusions,
        overlaps=overlaps,
        conflicts=conflicts,
        rule=request.rule,
        k=k,
        notes=notes,
    )


def _settle_classes(
    request: AuditRequest, classifiers: Classifiers
) -> tuple[Classes, Classes, list[str]]:
    """Return the classes as experts number them and as the labels do, and that in words.

    They come from the user, else from a model or saved predictions, and else from the labels.
    """
    inputs, labels = request.inputs, request.everything.labels or []
    blank = placeholders(inputs.distinct_labels, None)
    classes, source = classifiers.declared_classes(inputs), "the model"
    if request.classes is not None:
        classes, source = request.classes, "--classes"
    elif classes is None and request.saved:
        mentioned = [label for label in dict.fromkeys(labels) if label not in blank]
        classes, source = classes_of_saved(request.saved, mentioned), "the predictions"
    elif classes is None and request.models:
        classes = classifiers.scored_classes(inputs)
    if classes is not None:
        matching = match_labels(classes, inputs)
        return classes, matching.classes, [classes_in_words(classes, source), matching.in_words]
    classes = classes_of_labels([label for label in inputs.labels or [] if label not in blank])
    return (
        classes,
        classes,
        [f"The {len(classes):,} classes are the labels: {listing(classes.titles)}."],
    )


def _without_placeholders(request: AuditRequest, classes: Classes) -> AuditRequest:
    """Leave out the inputs whose label only says that they have none."""
    inputs = request.inputs
    if not (blank := placeholders(set(filter(None, inputs.labels or [])), classes)):
        return request
    rows = np.flatnonzero([label not in blank for label in inputs.labels or []])
    if not len(rows):
        raise AskanceError(
            f"{inputs.source} has no labels but {listing(blank)}; give labelled inputs."
        )
    return replace(
        request,
        inputs=inputs.take(rows).with_notes(placeholder_note(blank, len(inputs) - len(rows))),
        rows=request.rows[rows],
        features=[(name, values[rows]) for name, values in request.features],
    )


def _look_measured(classes: Classes) -> bool:
    """Tell whether the classes are many numbers with gaps between, as class numbers are not."""
    numbers = np.array(list(map(as_float, classes.titles)))
    return len(numbers) > _MOST_RATINGS and bool(np.ptp(numbers) > 1.1 * len(numbers))


def _settle_k(top_k: int | None, class_count: int) -> int:
    if top_k is not None and top_k >= class_count:
        raise AskanceError(f"--top-k is {top_k}, which holds all {class_count} classes; lower it.")
    return default_k(class_count) if top_k is None else int(top_k)


def _distinctly_named(experts: list[Expert]) -> list[Expert]:
    counts = Counter(expert.name for expert in experts)
    return [
        expert if counts[expert.name] == 1 else replace(expert, name=f"{expert.name} ({number})")
        for number, expert in enumerate(experts, 1)
    ]


def _look_again(
    findings: ClassFindings,
    classifiers: Classifiers,
    experts: list[Expert],
    uncropped: Inputs,
    panel: Panel,
    classes: Classes,
    seed: int,
) -> None:
    """Run the models on the suspect pictures once more, with nothing cropped."""
    labels, doubted = panel.given, np.array(findings.kinds) != "fine"
    if findings.of_rival is not None:  # a crop makes the experts wrong, and not the label
        doubted |= panel.lead >= 0
    if not len(rows := np.flatnonzero(doubted)):
        return
    first_look = [expert.take(rows) for expert in experts]
    second_look = classifiers.experts(uncropped.take(rows), classes, [], "uncropped")
    equal = np.full(len(experts), 1 / len(experts))
    cropped, whole = (
        convene(look, labels[rows], len(classes), 1, seed, equal)
        for look in (first_look, second_look)
    )
    mark_cropped(findings, rows, cropped, whole, classes.titles)
