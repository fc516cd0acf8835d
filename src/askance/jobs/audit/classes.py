"""Auditing class labels: gathering the experts, and hearing them."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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
from askance.inputs.predictions import Saved
from askance.jobs.audit import sources as audit_sources
from askance.jobs.audit.experts import Classifiers, Heads, find_copies
from askance.jobs.audit.outputs import Audited
from askance.tracing.filling import Runner, TraceSettings
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.senses import pick_senses


@dataclass(frozen=True)
class ExpertSources:
    """Saved predictions cover `everything`, of which `rows` are audited."""

    saved: list[Saved]
    models: list[Any]
    encoders: list[Any]
    features: list[tuple[str, Array]]
    everything: Inputs
    rows: Array


def audit_classes(
    inputs: Inputs,
    sources: ExpertSources,
    declared: Classes | None,
    settings: TraceSettings,
    stores: Path,
    rule: str,
    top_k: int | None,
    seed: int,
) -> Audited:
    classifiers = Classifiers(list(map(Runner, sources.models)), settings, stores)
    encoders = [Runner(given, as_encoder=True) for given in sources.encoders]
    for runner in encoders:
        runner.model(inputs, settings)  # so that a wrong name fails before any long run
    classes = _settle_classes(inputs, sources, classifiers, declared)
    given = classes.numbers([str(name) for name in inputs.labels or []])
    k = _settle_k(top_k, len(classes))

    experts = [
        audit_sources.saved_expert(part, sources.everything, classes, bool(declared)).take(
            sources.rows
        )
        for part in sources.saved
    ]
    live = classifiers.experts(inputs, classes)
    experts += live
    copies, notes = find_copies(inputs), list(inputs.notes)
    if encoders or sources.features or not experts:
        heads = Heads(inputs, given, classes, copies, settings, stores, seed, notes)
        built = [heads.on_values(name, values) for name, values in sources.features]
        built += map(heads.on_encoder, encoders)
        experts += built if built and inputs.kind != "text" else built + heads.on_inputs()
    experts = _distinctly_named(experts)

    panel = convene(experts, given, len(classes), k, seed)
    k = min(k, *(opinion.top_classes.shape[1] for opinion in panel.opinions))
    hierarchy = Hierarchy(pick_senses(classes.names, classes.synsets))
    confusions = count_confusions(panel)
    overlaps = overlapping_pairs(panel, confusions, hierarchy)
    is_text = inputs.kind == "text"
    findings = find(panel, classes.titles, hierarchy, overlaps, rule=rule, k=k, is_text=is_text)
    if classifiers.may_crop(inputs):
        _look_again(findings, classifiers, live, inputs, given, classes, seed)
    conflicts = mark_conflicts(findings, copies, panel, inputs.ids, classes.titles)
    notes += expert_warnings(panel.opinions, given)
    if empty := [classes.titles[n] for n in np.setdiff1d(np.arange(len(classes)), given)]:
        notes.append(f"No input is labelled as {listing(empty)}.")
    return Audited(
        inputs, classes, hierarchy, experts, panel, findings, confusions, conflicts, rule, k, notes
    )


def _settle_classes(
    inputs: Inputs, sources: ExpertSources, classifiers: Classifiers, declared: Classes | None
) -> Classes:
    named = classifiers.declared_classes(inputs)
    if sources.saved and not named:
        named = audit_sources.classes_of_saved(sources.saved, sources.everything.labels or [])
    if known := declared or named:
        return known
    if sources.models:
        return classifiers.scored_classes(inputs)
    return audit_sources.classes_of_labels(inputs.labels or [])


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
    inputs: Inputs,
    given: Array,
    classes: Classes,
    seed: int,
) -> None:
    """Run the models on the suspect pictures once more, with nothing cropped."""
    if len(rows := np.flatnonzero(np.array(findings.kinds) != "fine")):
        equal = np.full(len(experts), 1 / len(experts))
        looks = (
            [e.take(rows) for e in experts],
            classifiers.uncropped_experts(inputs.take(rows), classes),
        )
        cropped, whole = (
            convene(look, given[rows], len(classes), 1, seed, equal) for look in looks
        )
        mark_cropped(findings, rows, cropped, whole, classes.titles)
