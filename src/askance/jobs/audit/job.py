"""`askance audit`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.arrays import Array
from askance.auditing.findings import RULES
from askance.decisions.positions import audited_hash
from askance.decisions.rows import Rows
from askance.engines.engine import open_engine
from askance.errors import AskanceError, check_count, choose
from askance.inputs.classes import read_classes
from askance.inputs.columns import Columns
from askance.inputs.predictions import read_predictions
from askance.jobs.audit import sources
from askance.jobs.audit.answers import AuditedAnswers, audit_answers
from askance.jobs.audit.classes import ExpertSources, audit_classes
from askance.jobs.audit.experts import read_features
from askance.jobs.audit.outputs import Audited
from askance.jobs.shared.finishing import Result, finishing
from askance.jobs.shared.gates import Gate
from askance.runs.folder import STORES, make_summary, run_folder, write_table
from askance.runs.review import REVIEW_FILES, save_review
from askance.tracing.filling import TraceSettings, list_models


@dataclass(frozen=True)
class Audit(Result):
    """A finding for every input. Every list and array is in one order, most suspect first.

    Attributes:
        scores: From 0 to 1; above 0.5, the experts prefer another class or answer to the label.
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

    def to_dict(self) -> dict[str, Sequence[Any]]:
        return {
            "id": self.ids,
            "score": self.scores.tolist(),
            "kind": self.kinds,
            "given": self.given,
            "suggested": self.suggested,
            "reason": self.reasons,
        }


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
    unanswerable: bool | None = None,
    max_suspect: float | None = None,
    sample: int | None = None,
    id: str | None = None,
    text: str | None = None,
    label: str | None = None,
    question: str | None = None,
    context: str | None = None,
    answers: str | None = None,
    group: str | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    precision: str | None = None,
    engine: str | None = None,
    address: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
    progress: bool = False,
) -> Audit:
    """Find the labels that are wrong, with a reason for each.

    The keywords are the flags of `askance audit`, which docs/audit.md explains. `predictions`,
    `model`, `encoder` and `features` each take one or a list. Without `out`, no report is made
    and nothing is kept.
    """
    rule, gate = choose("--rule", rule, RULES), Gate("--max-suspect", max_suspect)
    check_count("--top-k", top_k)
    check_count("--sample", sample)
    check_count("--seed", seed, 0)
    columns = Columns(id, text, label, question, context, answers, group)
    settings = TraceSettings(
        batch_size=batch_size, device=device, precision=precision, progress=progress
    )
    models, encoders = list_models(model), list_models(encoder)
    if inputs is None and (models or encoders):
        raise AskanceError("A model needs inputs to run on; give a table or an image folder.")
    saved = [] if predictions is None else read_predictions(predictions, columns, logits)
    everything = sources.labelled_inputs(inputs, saved, labels, columns)
    columns.check_found()
    abstain = everything.declares_unanswerable if unanswerable is None else unanswerable
    kept, rows = sources.usable_rows(everything, sample, seed, abstain)
    feature_sets = [read_features(given, everything, rows) for given in list_models(features)]
    experts = ExpertSources(saved, models, encoders, feature_sets, everything, rows)
    known = None if classes is None else read_classes(classes)
    if kept.kind == "qa" and (saved or encoders or feature_sets or known or not models):
        raise AskanceError("Answers are audited by QA models alone; pass one or more as --model.")
    described = {
        "source": kept.source,
        "kind": kept.kind if kept.items is not None else "predictions",
        "count": len(kept),
        "sha256": audited_hash(kept),
    }

    reads = [inputs, predictions, features, labels, classes]
    writes = ["findings.csv", *REVIEW_FILES]
    with (
        run_folder(out, "audit", overwrite, reads=reads, writes=writes) as run,
        open_engine(engine, address, device) as workers,
    ):
        run.expect(inputs=str(described["sha256"]))
        settings, stores = replace(settings.for_outputs(), engine=workers), run.folder / STORES
        audited: Audited | AuditedAnswers
        if kept.kind == "qa":
            audited = audit_answers(kept, models, settings, stores, abstain)
        else:
            audited = audit_classes(kept, experts, known, settings, stores, rule, top_k, seed)
        content = {"inputs": described, **audited.summary(hashes=out is not None)}
        content["settings"] |= {"sample": sample and int(sample), "seed": int(seed)}
        suspect = 1 - content["kinds"]["fine"] / len(kept)
        content["gates"] = gate.on("the share of suspect labels", suspect)
        result = Audit(**audited.in_order(), summary=make_summary("audit", content))
        if out is None:
            return result
        with finishing(run, result.summary, audited.details()) as draft:
            for name, table in audited.tables(result.to_dict()).items():
                write_table(draft / f"{name}.csv", table)
            whole = Rows.of(everything, kept, sources.stand_in_for_inputs(saved, everything))
            whole = replace(whole, has_labels_apart=labels is not None)
            save_review(draft, audited.review(result.summary, whole))
    return replace(result, out=run.folder)
