"""`askance rank`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.arrays import Array
from askance.core.models import ModelSettings
from askance.core.summaries.common import TableCells
from askance.core.summaries.rank import RankSummary
from askance.engines.engine import open_engine
from askance.inputs.classes import users_classes
from askance.inputs.columns import Columns
from askance.jobs.rank.against import Earlier, Today, carry_calibration
from askance.jobs.rank.deciding import decide
from askance.jobs.rank.details import rank_details, rank_review
from askance.jobs.rank.foresight import settle_ranking_task
from askance.jobs.rank.labels import learn_from
from askance.jobs.rank.options import RankOptions, is_given
from askance.jobs.rank.ordering import Ranked, order_inputs
from askance.jobs.rank.outputs import rank_summary, write_rank_tables
from askance.jobs.rank.rounds import Rounds
from askance.jobs.rank.running import Models, with_targets
from askance.jobs.rank.scoring import Scoring
from askance.jobs.rank.selection import select_inputs
from askance.jobs.rank.signals import gather_signals
from askance.jobs.rank.sources import Given, open_sources
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.asking import Asking
from askance.jobs.shared.finishing import Result, finishing
from askance.jobs.shared.understanding import Understanding
from askance.progress import announce
from askance.ranking.projection import MAX_MAP_POINTS
from askance.ranking.surprises import Scores
from askance.runs.folder import STORES, run_folder, write_table
from askance.runs.listing import LABELLED, SELECTED
from askance.runs.review import save_review
from askance.runs.usual import USUAL_FILE, save_usual
from askance.scratch import pick
from askance.tracing.filling import Workplace

_ALWAYS_WRITTEN = "ranking.csv", "slices.csv", "slice_members.csv", USUAL_FILE


@dataclass(frozen=True)
class Ranking(Result):
    """Inputs in order of risk. Every list and array is in that order, riskiest first.

    Attributes:
        scores: The surprise scores, by name.
        wrong: Whether each prediction is wrong; None where no answer was given, or the model
            declined to give one.
        declined: For a generative model, whether it declined to answer.
        accepted: With `accept_error`, whether each prediction can go through unchecked.
        selected: The columns of `selected.csv`. With `label` filled in, it serves as `labelled`.
        summary: The content of `summary.json`.
        out: The run folder, if one was asked for.
    """

    ids: list[str]
    risk: Array
    predictions: list[str] | None
    confidence: Array | None
    scores: dict[str, Array]
    wrong: list[bool | None]
    selected: dict[str, list[Any]] | None
    summary: RankSummary
    out: Path | None = None
    declined: list[bool] | None = None
    accepted: list[bool] | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Ranking of {len(self):,} inputs by {self.summary['settings']['by']}>"

    def to_dict(self) -> TableCells:
        blank, marked = [None] * len(self), {"declined": self.declined, "accepted": self.accepted}
        confidence = blank if self.confidence is None else self.confidence.tolist()
        return {
            "id": self.ids,
            "risk": self.risk.tolist(),
            "prediction": self.predictions or blank,
            "confidence": [None if sure != sure else sure for sure in confidence],
            **{name: values.tolist() for name, values in self.scores.items()},
            **{name: list(map(int, marks)) for name, marks in marked.items() if marks is not None},
        }


@with_plain_keywords
def rank(
    inputs: Any = None,
    *,
    model: Any = None,
    reference: Any = None,
    reference_sample: int | None = None,
    sample: int | None = None,
    scores: Scores | None = None,
    per_class: bool | None = None,
    sections: int = 1,
    expert: Any = None,
    recheck: bool = True,
    by: str | None = None,
    labelled: Any = None,
    select: int | None = None,
    for_: str | None = None,
    max_drift: float | None = None,
    layer: str | int | None = None,
    pool: str | None = None,
    window: int | None = None,
    overlap: int | None = None,
    unanswerable: bool | None = None,
    wrong_below_f1: float | None = None,
    labels: Any = None,
    classes: Any = None,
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
    approximate: bool = False,
    engine: str | None = None,
    address: str | None = None,
    map_points: int = MAX_MAP_POINTS,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    task: str | None = None,
    header: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    text_pair: str | None = None,
    predictions: Any = None,
    logits: bool = False,
    features: Any = None,
    encoder: Any = None,
    tolerance: Any = None,
    template: str | None = None,
    generations: int | None = None,
    max_tokens: int | None = None,
    server: str | None = None,
    grading: str | None = None,
    accept_error: float | None = None,
    against: Any = None,
    fail_on_drift: bool = False,
    min_expected_accuracy: float | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Ranking:
    """Order `inputs` by the risk that the model gets them wrong.

    Each keyword is a flag of `askance rank`; docs/rank.md explains them.

    Args:
        inputs: A file, an image folder, a trace store, an array, a data frame or a list of texts.
            It may be left out with `predictions`.
        model: A Hugging Face or timm name or folder, a Keras or ONNX file, `file.py:function`, a
            module, a `(module, tokenizer)` pair, a scikit-learn estimator or an `askance.Model`.
            With neither this nor `predictions`, the inputs are traces.
        reference: Training inputs, against which surprise and drift are measured.
        sample: Use only this many inputs, drawn at random.
        reference_sample: Use only this many reference inputs, drawn at random.
        scores: Any of lsa, mdsa, dsa, mlsa and knn; or a dict that maps names to scorers of your
            own, or to ready values.
        per_class: Score each input under its predicted class. By default, on for classifiers.
        sections: Also score each of this many equal parts of the trace.
        expert: A second model or its store, or a list of them, whose dissent raises the risk.
        recheck: Run the model again on harmlessly changed inputs.
        by: The signal or score to rank by. By default, the best that there is.
        labelled: Labels to learn from, such as selected.csv filled in; or a list of such.
        select: Pick this many inputs to label.
        for_: Pick them to find "errors", or to estimate "accuracy". This is `--for`.
        max_drift: A gate: the most distance of the traces from the reference, where 0.5 is none.
        layer: The layer to trace: a name from `named_modules()`, `NAME:input` or a block's number.
            By default, what the last linear layer reads.
        pool: How the layer becomes one trace per input; docs/models.md lists the ways.
        window, overlap: The tokens in each window of a long passage, and in two windows at once.
        unanswerable: Let a QA model give no answer. By default, only on a SQuAD 2.0 file.
        wrong_below_f1: Call an answer wrong under this F1, and not whenever it is inexact.
        labels: The right classes, where the inputs have none: a file, a table or a sequence.
        classes: Class names or synset ids in the model's order: a file, a list or "imagenet".
        id, text, label, question, context, answers: The names of a table's columns, where they
            differ from these.
        group: The column of inputs that belong together, such as an article's questions.
        batch_size: The inputs in one forward pass. By default it follows their length.
        device: Where models and distances run, such as "cuda".
        precision: "float32", "bfloat16" or "float16"; "auto" tries a lower one on a sample.
        approximate: Search only part of a large reference, and report the error.
        engine, address: "ray" shares the work out, on this machine or on the cluster at `address`.
        map_points: How many traces the report's map shows; 0 for no map.
        out: The folder for the report and the tables. Without it, nothing is kept.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        task: "classify", "multilabel", "regress", "qa" or "generate", if not the model's own.
        header: The names of the columns, for a CSV file that has no header.
        ignore: Columns to leave out.
        text_pair: The column of each input's second text.
        predictions: What models said, in place of running one: a log, an array, a data frame, or a
            list of those. The first model is under test, unless `model` is; the others are experts.
        logits: Whether those arrays and tables hold logits.
        features: An array or trace store that stands in for traces. The reference is then one too.
        encoder: A pretrained model, whose features stand in for traces.
        tolerance: How far a predicted number may be off: as 2.5 or "10%", or one for each output.
        template: A generative model's prompt, with columns in braces, as in "Be brief: {question}".
        generations: How many samples it draws besides its likeliest answer.
        max_tokens: The most tokens in one answer.
        server: The address of an OpenAI-compatible server, which knows `model` by that name.
        grading: "lenient" or "exact". By default only generated answers are graded leniently.
        accept_error: Accept the most predictions whose error rate is surely at most this.
        against: An earlier ranking of ordinary inputs by the same model, or its folder. It gives
            what is usual and, if it had labels, the calibration and the threshold.
        fail_on_drift: A gate: the inputs have not drifted from those of `against`.
        min_expected_accuracy: A gate: the least expected accuracy.
        seed: The seed of all that is random.
        progress: Show progress on standard error.
    """
    earlier = None if against is None else Earlier.read(against, out)
    if earlier is not None:
        tolerance = earlier.rule("tolerance", tolerance)
        wrong_below_f1 = earlier.rule("wrong_below_f1", wrong_below_f1)
        grading = grading if wrong_below_f1 else earlier.rule("grading", grading)
        if task is None and model is None:
            task = earlier.task_for_log()
        if accept_error is None and "acceptance" in earlier.summary:
            accept_error = earlier.summary["acceptance"]["error"]
    options = RankOptions(
        accept_error=accept_error,
        fail_on_drift=fail_on_drift,
        min_expected_accuracy=min_expected_accuracy,
        has_earlier=earlier is not None,
        sample=sample,
        reference_sample=reference_sample,
        scores=scores,
        per_class=per_class,
        sections=sections,
        recheck=recheck,
        by=by,
        select=select,
        for_=for_,
        max_drift=max_drift,
        approximate=approximate,
        unanswerable=unanswerable,
        wrong_below_f1=wrong_below_f1,
        map_points=map_points,
        seed=seed,
        has_reference=reference is not None,
        tolerance=tolerance,
        grading=grading,
        asking=Asking(template, generations, max_tokens, server),
        has_classes=classes is not None,
        has_experts=is_given(expert) or predictions is not None,
        has_labelled=is_given(labelled),
    )
    settings = ModelSettings(
        layer=layer,
        pool=pool,
        window=window,
        overlap=overlap,
        batch_size=batch_size,
        device=device,
        precision=precision,
        generations=generations,
        max_tokens=max_tokens,
        seed=seed,
    )
    given = Given(
        inputs=inputs,
        model=model,
        predictions=predictions,
        logits=logits,
        expert=expert,
        reference=reference,
        labels=labels,
        features=features,
        encoder=encoder,
        task=task,
    )
    columns = Columns(id, text, label, question, context, answers, group, header, ignore, text_pair)
    options.asking.prepare(columns, task, inputs, model)
    (scorers, signal), purpose = options.scorers_and_signal(), options.purpose()
    reads = [inputs, reference, labelled, labels, classes, predictions, features]

    class_list = None if classes is None else users_classes(classes)
    sources = open_sources(given, columns, options)
    settled = settle_ranking_task(task, sources, settings, options)
    settings = replace(settings, task=settled.replacing)
    options.check_suits(settled.task, scorers)
    sources = with_targets(sources, settled.task, class_list, settings)
    rows, rounds = sources.rows, None
    if options.has_labelled:
        rounds = Rounds.read(labelled, columns, rows, settled.task, options)
    columns.check_labels_found()
    understanding = Understanding(progress)
    understanding.add_source(sources.source)
    if sources.reference is not None:
        understanding.add_source(sources.reference, "reference")

    writes = [*_ALWAYS_WRITTEN, *([SELECTED] if select else []), *([LABELLED] if rounds else [])]
    with (
        run_folder(out, "rank", overwrite, reads=reads, writes=writes) as run,
        open_engine(engine, address, device) as workers,
    ):
        place = Workplace(run.folder / STORES, workers, progress, _stores_beside(labelled))
        models = Models(given, sources, settled.task, class_list, settings, place)
        inputs_hash, model_hash = models.hashes()
        run.expect(inputs=inputs_hash, model=model_hash)
        files = [] if rounds is None else rounds.with_earlier(run, inputs_hash)
        understanding.add(settled.in_words, *models.checked(files))
        if earlier is not None:
            understanding.add(earlier.check(settled.task, models.known_model()))
            if (usual := earlier.precision()) and models.settle_auto(usual):
                understanding.add(f"--precision auto keeps to {usual}, as in {earlier.folder}.")
        understanding.tell()
        outputs = models.outputs(recheck)

        announce("Scoring", progress)
        scoring = Scoring(device, approximate, place)
        signals = gather_signals(outputs, scorers, scoring, options, class_list)
        today = Today(signals, seed)
        carried = None if earlier is None else carry_calibration(earlier, today, signal)
        learned = learn_from(files, signals, options) if files else None
        ranked = order_inputs(signals, signal, learned, options)
        selected = select_inputs(ranked, select, purpose, seed, progress) if select else None
        decided = decide(ranked, today, earlier, carried, options)
        summary = rank_summary(ranked, selected, options, scorers)
        decided.add_to(summary, options)
        summary["understood"] = understanding.sentences
        ranking = _in_order(
            ranked, selected and selected.table(ranked, rows), summary, decided.accepted
        )
        if out is None:
            return ranking

        announce("Drawing the report", progress)
        with finishing(run, summary, rank_details(ranked, decided, options, place.stores)) as draft:
            write_rank_tables(draft, ranking.to_dict(), ranked, rows, ranking.selected)
            for name, table in decided.sliced.tables(signals.inputs.ids).items():
                write_table(draft / name, table)
            save_usual(draft, today.usual(models.known_model(), decided.own_samples))
            save_review(draft, rank_review(ranked, rows, selected, summary))
    return replace(ranking, out=run.folder)


def _stores_beside(labelled: Any) -> tuple[Path, ...]:
    """Return the stores beside each `labelled` file, which may be an earlier run's selected.csv."""
    files = labelled if isinstance(labelled, list | tuple) else [labelled]
    return tuple(Path(f).parent / STORES for f in files if isinstance(f, str | os.PathLike))


def _in_order(
    ranked: Ranked, selected: Any, summary: RankSummary, accepted: Array | None
) -> Ranking:
    order, predictions = ranked.order, ranked.signals.predictions
    confidence = None if predictions is None else predictions.stated_confidence
    declined = None if predictions is None else predictions.declined
    return Ranking(
        ids=pick(ranked.signals.inputs.ids, order),
        risk=ranked.risk[order],
        predictions=None if predictions is None else pick(predictions.values, order),
        confidence=None if confidence is None else confidence[order],
        scores={name: values[order] for name, values in ranked.signals.surprise.scores.items()},
        wrong=[ranked.wrong.get(row) for row in order.tolist()],
        selected=selected,
        summary=summary,
        accepted=None if accepted is None else accepted[order].tolist(),
        declined=None if declined is None else declined[order].tolist(),
    )
