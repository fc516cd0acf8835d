"""`askance audit`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.arrays import Array
from askance.auditing.advice import advise
from askance.auditing.findings import RULES
from askance.backends.lazy_model import fitted_columns, list_models
from askance.core.models import ModelSettings
from askance.core.summaries.audit import AuditSummary
from askance.core.summaries.common import DataSummary, TableCells
from askance.decisions.placing import place
from askance.decisions.positions import audited_hash, review_id_of
from askance.decisions.rows import Rows
from askance.engines.engine import open_engine
from askance.errors import AskanceError, check_count, choose
from askance.inputs.classes import users_classes
from askance.inputs.columns import Columns
from askance.inputs.judgements import read_several
from askance.jobs.audit.outputs import audit_details, outliers_of, write_audit
from askance.jobs.audit.rounds import take_decisions
from askance.jobs.audit.services import Services
from askance.jobs.audit.sources import (
    Files,
    declare_none,
    likely_task,
    logged_outputs,
    open_reference,
    stand_in_for_inputs,
    usable_rows,
    with_targets,
)
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.asking import Asking
from askance.jobs.shared.duplicates import find_duplicates
from askance.jobs.shared.finishing import Result, finishing
from askance.jobs.shared.gates import Gate
from askance.jobs.shared.logs import logged_contents
from askance.jobs.shared.understanding import Understanding, check_asked, way_to_change
from askance.progress import announce
from askance.runs.folder import STORES, make_summary, run_folder
from askance.runs.review import REVIEW_FILES
from askance.tasks.auditing import AuditRequest
from askance.tasks.catalogue import chosen_task
from askance.tasks.guessing import Guess
from askance.tracing.filling import Workplace
from askance.tracing.sources import lazy_models, read_features


@dataclass(frozen=True)
class Audit(Result):
    """A finding for every input. Every list and array is in one order, most suspect first.

    Attributes:
        scores: From 0 to 1. By default, the chance that the label is wrong;
            for answers to questions, only an order.
        summary: The content of `summary.json`.
        out: The run folder, if one was asked for.
    """

    ids: list[str]
    scores: Array
    kinds: list[str]
    given: list[str]
    suggested: list[str]
    reasons: list[str]
    summary: AuditSummary
    out: Path | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Audit of {len(self):,} labels: {len(self) - self.kinds.count('fine'):,} findings>"

    def to_dict(self) -> TableCells:
        return {
            "id": self.ids,
            "score": self.scores.tolist(),
            "kind": self.kinds,
            "given": self.given,
            "suggested": self.suggested,
            "reason": self.reasons,
        }


@with_plain_keywords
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
    rule: str = "posterior",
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
    task: str | None = None,
    header: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    text_pair: str | None = None,
    template: str | None = None,
    generations: int | None = None,
    max_tokens: int | None = None,
    server: str | None = None,
    reference: Any = None,
    labelled: Any = None,
    max_duplicates: float | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Audit:
    """Find the labels that are wrong, with a reason for each.

    Each keyword is a flag of `askance audit`; docs/audit.md explains them. `predictions`,
    `model`, `encoder` and `features` each take one or a list.

    Args:
        inputs: A labelled file, a folder of images per class, an array or a data frame. It may be
            left out where `predictions` or `labels` hold the labels.
        predictions: Saved probabilities, logits, top answers or values, from models that did not
            train on these labels; or logs of their answers to the questions.
        logits: Whether saved arrays and tables hold logits.
        model: A model for the same task, to run as an expert.
        encoder: A pretrained model, on whose features out-of-fold experts are fitted.
        features: An array or trace store, likewise.
        labels: The right classes, where the inputs have none: a file, a table or a sequence.
        classes: Class names or synset ids in the model's order: a file, a list or "imagenet".
        rule: "posterior", the chance that a label is wrong; "pooled", how far another class leads
            it; or "consensus", to flag only labels that are in no expert's top k.
        top_k: That k. By default it grows with the number of classes, from 1 to 5.
        unanswerable: Let a QA model give no answer. By default, only on a SQuAD 2.0 file.
        max_suspect: A gate: the largest share of suspect labels.
        sample: Use only this many inputs, drawn at random.
        id, text, label, question, context, answers: The names of a table's columns, where they
            differ from these.
        group: The column of inputs that must share a fold.
        batch_size: The inputs in one forward pass. By default it follows their length.
        device: Where the model runs, such as "cuda".
        precision: "float32", "bfloat16" or "float16"; "auto" tries a lower one on a sample.
        engine, address: "ray" shares the work out, on this machine or on the cluster at `address`.
        out: The folder for the report and the tables. Without it, nothing is kept.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        task: "classify", "multilabel", "regress", "qa" or "generate", if not what the labels show.
        header: The names of the columns, for a CSV file that has no header.
        ignore: Columns to leave out.
        text_pair: The column of each input's second text.
        template: A generative model's prompt, with columns in braces, as in "Be brief: {question}".
        generations: How many samples it draws besides its likeliest answer.
        max_tokens: The most tokens in one answer.
        server: The address of an OpenAI-compatible server, which knows `model` by that name.
        reference: Another split of the data, in which to look for the inputs.
        labelled: Earlier decisions on these labels, or a list of such.
        max_duplicates: A gate: the largest share of inputs that repeat another, or the reference's.
        seed: The seed of all that is random.
        progress: Show progress on standard error.
    """
    rule, suspect_gate = choose("--rule", rule, RULES), Gate("--max-suspect", max_suspect)
    duplicates_gate = Gate("--max-duplicates", max_duplicates)
    check_count("--top-k", top_k)
    check_count("--sample", sample)
    check_count("--seed", seed, 0)
    asked_task = None if task is None else chosen_task(task)
    settings = ModelSettings(
        # Where generators audit, readers may too.
        task=None if asked_task is None or asked_task.is_generative else asked_task.name,
        batch_size=batch_size,
        device=device,
        precision=precision,
        generations=generations,
        max_tokens=max_tokens,
        seed=seed,
    ).without_traces()
    models, encoders = lazy_models(model, server), list_models(encoder)
    columns = Columns(id, text, label, question, context, answers, group, header, ignore, text_pair)
    asking = Asking(template, generations, max_tokens, server)
    asking.prepare(columns, task, inputs, model)
    columns.features = None if encoders else fitted_columns(models)
    if inputs is None and (models or encoders):
        raise AskanceError("A model needs inputs to run on; give a table or an image folder.")

    opened = Files(inputs, predictions, labels, logits, columns).open(asked_task)
    columns.check_found()
    guess = Guess(task, "as --task says") if task else likely_task(opened, models, settings)
    check_asked(audited_task := chosen_task(guess.task), opened.inputs)
    if opened.guess and audited_task.grading is None and declare_none(models, opened, settings):
        settings = replace(settings, task=audited_task.name)
    class_list = None if classes is None else users_classes(classes)
    everything = with_targets(opened, audited_task, class_list)
    abstain = everything.answers is not None and everything.may_abstain(unanswerable)
    usable, rows = usable_rows(everything, audited_task, sample, seed, abstain)
    logs, kept = logged_outputs(opened.logs, audited_task, everything, usable, class_list)
    rows = rows if len(kept) == len(usable) else everything.rows_of(kept.ids)
    request = AuditRequest(
        inputs=kept,
        everything=everything,
        rows=rows,
        saved=opened.saved,
        logs=logs,
        models=models,
        encoders=encoders,
        features=[read_features(source, everything, rows) for source in list_models(features)],
        classes=class_list,
        rule=rule,
        top_k=top_k,
        abstain=abstain,
        seed=seed,
    )
    asking.check_suits(audited_task)
    audited_task.check_audit(request)
    understanding = Understanding(progress)
    understanding.add_source(everything)
    splits = None if reference is None else open_reference(reference, kept, columns)
    if splits is not None:
        understanding.add_source(splits[1], "reference")
    change = "" if task else way_to_change(audited_task)
    understanding.add(f"The task is {audited_task.words.title}, {guess.reason}.{change}")
    stand_in = stand_in_for_inputs(opened.saved, everything)
    if opened.logs:
        stand_in = logged_contents(opened.logs[0], everything)
    whole = replace(Rows.of(everything, kept, stand_in), has_labels_apart=labels is not None)
    decisions = (
        [] if labelled is None else read_several(labelled, columns, audited_task.read_target)
    )
    decisions = [place(file, whole, seed) for file in decisions]
    described: DataSummary = {
        "source": kept.source,
        "kind": "predictions" if kept.items is None else kept.modality,
        "count": len(kept),
        "sha256": audited_hash(kept),
    }

    reads = [inputs, predictions, features, labels, classes, reference, labelled]
    writes = ["findings.csv", "duplicates.csv", *REVIEW_FILES]
    with (
        run_folder(out, "audit", overwrite, reads=reads, writes=writes) as run,
        open_engine(engine, address, device) as workers,
    ):
        run.expect(inputs=described["sha256"])
        workplace = Workplace(run.folder / STORES, workers, progress)
        audited = audited_task.audit(request, Services(settings, workplace, understanding))
        described["count"] = len(audited.inputs)
        judged, notes = None, list[str]()
        if decisions:
            review_id = review_id_of("audit", described["sha256"])
            judged = take_decisions(decisions, audited, audited_task, review_id, notes)
        duplicates = repeats = None
        if kept.items is not None:
            announce("Looking for duplicates", progress)
            duplicates = find_duplicates(*(splits or [kept]))
            repeats = duplicates.summary()
        content: AuditSummary = {
            "inputs": described,
            **audited.summary(with_hashes=out is not None),
            "task": audited_task.name,
            "advice": None if audited.found.of_rival is None else advise(audited.found),
            "labelled": judged,
            "duplicates": repeats,
            "outliers": None if audited.neighbours is None else len(outliers_of(audited)),
            "understood": understanding.sentences,
        }
        content["notes"] += notes
        content["settings"] |= {"sample": sample, "seed": int(seed)}
        suspect = 1 - content["kinds"]["fine"] / len(audited.inputs)
        repeated = None if repeats is None else repeats["count"] / len(kept)
        content["gates"] = [
            *suspect_gate.on("the share of suspect labels", suspect),
            *duplicates_gate.on("the share of duplicates", repeated),
        ]
        result = Audit(**vars(audited.findings()), summary=make_summary("audit", content))
        if out is None:
            return result

        with finishing(run, result.summary, audit_details(audited, duplicates)) as draft:
            table = result.to_dict()
            write_audit(
                draft, audited, table, duplicates, result.summary, task=audited_task, whole=whole
            )
    return replace(result, out=run.folder)
