"""`askance audit`."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, check_count, choose, listing
from askance.inputs.classes import Classes, read_classes
from askance.inputs.columns import Columns
from askance.inputs.predictions import read_predictions
from askance.inputs.records import Inputs, pick
from askance.jobs import audit_sources as sources
from askance.jobs.audit_experts import Classifiers, Heads, find_copies, read_features
from askance.jobs.audit_outputs import Audited, audit_details, write_audit_tables
from askance.jobs.tracing import Runner, TraceSettings, list_models
from askance.labels.confusions import count_confusions, overlapping_pairs
from askance.labels.expert_checks import expert_warnings
from askance.labels.experts import Expert
from askance.labels.findings import (
    KINDS,
    RULES,
    Findings,
    default_k,
    find,
    mark_conflicts,
    mark_cropped,
)
from askance.labels.pooling import convene
from askance.labels.statistics import expert_statistics
from askance.runs.cache import digest_of
from askance.runs.folder import make_summary, run_folder, write_run
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.senses import pick_senses


@dataclass(frozen=True)
class Audit:
    """A finding for every input. Every list and array is in one order, most suspect first.

    Attributes:
        scores: From 0 to 1; above 0.5, the experts prefer another class to the label.
        summary: The content of `summary.json`.
        out: The run folder, if one was asked for.
    """

    ids: list[str]
    scores: Array
    kinds: list[str]
    given: list[str]
    suggested: list[str]
    reasons: list[str]
    summary: dict[str, Any]
    out: Path | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Audit of {len(self):,} labels: {len(self) - self.kinds.count('fine'):,} findings>"


def audit(
    inputs: Any = None,
    *,
    predictions: Any = None,
    logits: bool = False,
    model: Any = None,
    encoder: Any = None,
    features: Any = None,
    labels: Any = None,
    classes: Any = None,
    rule: str = "pooled",
    top_k: int | None = None,
    sample: int | None = None,
    batch_size: int | None = None,
    id: str | None = None,
    text: str | None = None,
    label: str | None = None,
    group: str | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Audit:
    """Find the labels that are wrong, with a reason for each.

    The keywords are the flags of `askance audit`, which docs/audit.md explains. `predictions`,
    `model`, `encoder` and `features` each take one or a list. Without `out`, no report is made
    and nothing is kept.
    """
    rule = choose("--rule", rule, RULES)
    check_count("--top-k", top_k)
    check_count("--sample", sample)
    check_count("--seed", seed, 0)
    columns = Columns(id=id, text=text, label=label, group=group)
    settings = TraceSettings(batch_size=batch_size, progress=progress, outputs_only=True)
    runners = [Runner(given) for given in list_models(model)]
    encoders = [Runner(given, as_encoder=True) for given in list_models(encoder)]
    if inputs is None and (runners or encoders):
        raise AskanceError("A model needs inputs to run on; give a table or an image folder.")
    saved = [] if predictions is None else read_predictions(predictions, columns, logits)
    everything = sources.labelled_inputs(inputs, saved, labels, columns)
    columns.check_found()
    kept, rows = sources.usable_rows(everything, sample, seed)
    feature_sets = [read_features(given, everything, rows) for given in list_models(features)]
    known = None if classes is None else read_classes(classes)

    with run_folder(out, "audit") as folder:
        classifiers = Classifiers(runners, settings, folder / "traces")
        for runner in encoders:
            runner.model(kept, settings)  # so that a wrong name fails before any long run
        named = classifiers.declared_classes(kept)
        if saved and not named:
            named = sources.classes_of_saved(saved, everything.labels or [])
        known = known or named
        if known is None and runners:
            known = classifiers.scored_classes(kept)
        known = known or sources.classes_of_labels(kept.labels or [])
        given = known.numbers([str(name) for name in kept.labels or []])
        k = _settle_k(top_k, len(known))

        experts = [sources.saved_expert(s, everything, known, classes is not None) for s in saved]
        experts = [expert.take(rows) for expert in experts]
        live = classifiers.experts(kept, known)
        experts += live
        copies, notes = find_copies(kept), list(kept.notes)
        if encoders or feature_sets or not experts:
            heads = Heads(kept, given, known, copies, settings, folder / "traces", seed, notes)
            built = [heads.on_values(name, values) for name, values in feature_sets]
            built += map(heads.on_encoder, encoders)
            experts += built if built and kept.kind != "text" else built + heads.on_inputs()
        experts = _distinctly_named(experts)

        panel = convene(experts, given, len(known), k, seed)
        k = min(k, *(opinion.top_classes.shape[1] for opinion in panel.opinions))
        hierarchy = Hierarchy(pick_senses(known.names, known.synsets))
        confusions = count_confusions(panel)
        overlaps = overlapping_pairs(panel, confusions, hierarchy)
        is_text = kept.kind == "text"
        findings = find(panel, known.titles, hierarchy, overlaps, rule=rule, k=k, is_text=is_text)
        if classifiers.may_crop(kept):
            _look_again(findings, classifiers, live, kept, given, known, seed)
        conflicts = mark_conflicts(findings, copies, panel, kept.ids, known.titles)

        notes += expert_warnings(panel.opinions, given)
        if empty := [known.titles[n] for n in np.setdiff1d(np.arange(len(known)), given)]:
            notes.append(f"No input is labelled as {listing(empty)}.")
        is_suspect, missed = np.array(findings.kinds) != "fine", panel.consensus_misses(k)
        statistics, counts = expert_statistics(panel, hierarchy, k), Counter(findings.kinds)
        # Hashing all predictions takes as long as auditing them, and only a kept run needs it.
        hashes = [out and (e.digest or digest_of([e.values, e.listed])) for e in experts]
        content = {
            "inputs": {
                "source": kept.source,
                "kind": kept.kind if kept.items is not None else "predictions",
                "count": len(kept),
                "sha256": digest_of([kept.digest, given]),
            },
            "classes": len(known),
            "classes_in_wordnet": sum(map(bool, hierarchy.synsets)),
            "experts": [{**s, "sha256": h} for s, h in zip(statistics, hashes, strict=True)],
            "settings": {
                "rule": rule,
                "top_k": k,
                "sample": sample and int(sample),
                "seed": int(seed),
            },
            "kinds": {kind: counts[kind] for kind in KINDS},
            "consensus_misses": int(missed.sum()),
            "consensus_misses_found": int((missed & is_suspect).sum()),
            "any_expert_disagrees": int(
                np.any([o.misses(given, 1) for o in panel.opinions], 0).sum()
            ),
            "conflicting_duplicates": conflicts,
            "notes": notes,
        }
        order = np.argsort(-findings.scores, kind="stable")
        result = _in_order(findings, order, kept, given, known, make_summary("audit", content))
        if out is None:
            return result
        from askance.pages.report import write_report

        audited = Audited(kept, known, hierarchy, panel, findings, confusions, order, k)
        write_audit_tables(folder, audited)
        write_run(folder, result.summary, audit_details(audited))
        write_report(folder)
    return replace(result, out=folder)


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


def _in_order(
    findings: Findings,
    order: Array,
    inputs: Inputs,
    given: Array,
    classes: Classes,
    summary: dict[str, Any],
) -> Audit:
    return Audit(
        ids=pick(inputs.ids, order),
        scores=findings.scores[order],
        kinds=pick(findings.kinds, order),
        given=pick(classes.titles, given[order]),
        suggested=pick(classes.titles, findings.suggested[order]),
        reasons=pick(findings.reasons, order),
        summary=summary,
    )
