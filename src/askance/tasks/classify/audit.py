"""Auditing class labels: gathering the experts, and hearing them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from askance.arrays import Array
from askance.auditing.confusions import count_confusions, overlapping_pairs
from askance.auditing.expert_checks import expert_warnings
from askance.auditing.experts import Expert
from askance.auditing.findings import Findings, default_k, find, mark_conflicts, mark_cropped
from askance.auditing.pooling import convene
from askance.core.classes import Classes
from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.modalities.catalogue import modality_of
from askance.tasks.auditing import AuditRequest, AuditServices
from askance.tasks.classify.audited import AuditedClasses
from askance.tasks.classify.experts import Classifiers, Heads, find_copies
from askance.tasks.classify.saved_experts import classes_of_labels, classes_of_saved, saved_expert
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.senses import pick_senses


def audit_classes(request: AuditRequest, services: AuditServices) -> AuditedClasses:
    inputs, modality = request.inputs, modality_of(request.inputs)
    classifiers = Classifiers(list(map(services.model, request.models)))
    encoders = [services.model(source, as_encoder=True) for source in request.encoders]
    for encoder in encoders:
        encoder.describe(inputs)  # so that a wrong name fails before any long run
    classes = _settle_classes(request, classifiers)
    labels = classes.numbers([str(name) for name in inputs.labels or []])
    k = _settle_k(request.top_k, len(classes))

    experts = [
        saved_expert(part, request.everything, classes, bool(request.classes)).take(request.rows)
        for part in request.saved
    ]
    live_experts = classifiers.experts(inputs, classes)
    experts += live_experts
    copies, notes = find_copies(inputs), list(inputs.notes)
    if encoders or request.features or not experts:
        heads = Heads(inputs, labels, classes, copies, services, request.seed)
        notes += heads.notes()
        experts += heads.experts(request.features, encoders)
    experts = _distinctly_named(experts)

    panel = convene(experts, labels, len(classes), k, request.seed)
    k = min(k, *(opinion.top_classes.shape[1] for opinion in panel.opinions))
    hierarchy = Hierarchy(pick_senses(classes.names, classes.synsets))
    confusions = count_confusions(panel)
    findings = find(
        panel,
        classes.titles,
        hierarchy,
        overlapping_pairs(panel, confusions, hierarchy),
        rule=request.rule,
        k=k,
        can_show_two=modality.can_show_two_classes,
    )
    if (uncropped := modality.uncropped(inputs)) is not None and classifiers.may_crop(inputs):
        _look_again(findings, classifiers, live_experts, uncropped, labels, classes, request.seed)
    conflicts = mark_conflicts(findings, copies, panel, inputs.ids, classes.titles)
    notes += expert_warnings(panel.opinions, labels)
    if empty := [classes.titles[n] for n in np.setdiff1d(np.arange(len(classes)), labels)]:
        notes.append(f"No input is labelled as {listing(empty)}.")
    return AuditedClasses(
        inputs=inputs,
        classes=classes,
        hierarchy=hierarchy,
        experts=experts,
        panel=panel,
        found=findings,
        confusions=confusions,
        conflicts=conflicts,
        rule=request.rule,
        k=k,
        notes=notes,
    )


def _settle_classes(request: AuditRequest, classifiers: Classifiers) -> Classes:
    """Take the classes from the user, else from a model or saved predictions, else the labels."""
    named = classifiers.declared_classes(request.inputs)
    if request.saved and not named:
        named = classes_of_saved(request.saved, request.everything.labels or [])
    if classes := request.classes or named:
        return classes
    if request.models:
        return classifiers.scored_classes(request.inputs)
    return classes_of_labels(request.inputs.labels or [])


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
    findings: Findings,
    classifiers: Classifiers,
    experts: list[Expert],
    uncropped: Inputs,
    labels: Array,
    classes: Classes,
    seed: int,
) -> None:
    """Run the models on the suspect pictures once more, with nothing cropped."""
    if not len(rows := np.flatnonzero(np.array(findings.kinds) != "fine")):
        return
    first_look = [expert.take(rows) for expert in experts]
    second_look = classifiers.experts(uncropped.take(rows), classes, "uncropped")
    equal = np.full(len(experts), 1 / len(experts))
    cropped, whole = (
        convene(look, labels[rows], len(classes), 1, seed, equal)
        for look in (first_look, second_look)
    )
    mark_cropped(findings, rows, cropped, whole, classes.titles)
