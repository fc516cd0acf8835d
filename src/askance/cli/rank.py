"""The `rank` and `trace` commands. Each flag is the keyword of the same name."""

from pathlib import Path
from typing import Annotated

import typer

from askance.cli import options
from askance.cli.commands import job_command
from askance.cli.options import flag


@job_command
def rank(
    inputs: Annotated[
        Path | None, typer.Argument(help=options.INPUTS_HELP, metavar="[INPUTS]")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", help=options.MODEL_HELP, metavar="MODEL")
    ] = None,
    predictions: Annotated[
        list[Path] | None,
        typer.Option(
            help="Logs, in place of a model. The first is under test; the others are experts.",
            metavar="FILE...",
        ),
    ] = None,
    logits: Annotated[bool, typer.Option("--logits", help="The logs hold logits.")] = False,
    reference: Annotated[
        Path | None, typer.Option(help="The training inputs, for surprise.", metavar="INPUTS")
    ] = None,
    reference_sample: options.ReferenceSample = None,
    sample: options.Sample = None,
    out: options.Out = Path("askance-run"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    progress: options.Progress = True,
    expert: Annotated[
        list[str] | None, flag("Ranking", "A second model; may be repeated.", metavar="MODEL")
    ] = None,
    recheck: Annotated[
        bool, flag("Ranking", "Run the model again on harmlessly changed inputs.")
    ] = True,
    by: Annotated[
        str | None,
        flag(
            "Ranking",
            "learned, calibrated, experts, doubt, confidence, surprise or a score. By default "
            "the first that there is.",
            metavar="SIGNAL",
        ),
    ] = None,
    scores: Annotated[
        str | None,
        flag("Ranking", "Any of lsa, mdsa, dsa, mlsa and knn (lsa,mdsa,knn).", metavar="NAMES"),
    ] = None,
    per_class: Annotated[
        bool | None, flag("Ranking", "Score under the predicted class (on for classifiers).")
    ] = None,
    sections: Annotated[
        int, flag("Ranking", "Also score each of N equal parts of the trace.", metavar="N")
    ] = 1,
    unanswerable: options.Unanswerable = None,
    accept_error: Annotated[
        float | None,
        flag("Deciding", "Accept the most predictions with at most this error rate.", metavar="X"),
    ] = None,
    against: Annotated[
        Path | None,
        flag(
            "Deciding",
            "An earlier ranking of ordinary inputs: for drift, and for its labels' calibration.",
            metavar="RUN",
        ),
    ] = None,
    fail_on_drift: Annotated[
        bool, flag("Deciding", "Exit with 1 on drift from --against.")
    ] = False,
    min_expected_accuracy: Annotated[
        float | None, flag("Deciding", "Exit with 1 below this expected accuracy.", metavar="X")
    ] = None,
    max_drift: Annotated[
        float | None,
        flag(
            "Deciding", "Exit with 1 above this distance of the traces; 0.5 is none.", metavar="X"
        ),
    ] = None,
    labelled: Annotated[
        list[Path] | None,
        flag(
            "Labelling",
            "Labels to learn from, such as selected.csv filled in; may be repeated.",
            metavar="FILE",
        ),
    ] = None,
    select: Annotated[
        int | None, flag("Labelling", "Write N inputs to label to selected.csv.", metavar="N")
    ] = None,
    for_: Annotated[
        str | None,
        flag(
            "Labelling",
            "To find errors (the default), or to estimate accuracy.",
            "--for",
            metavar="errors|accuracy",
        ),
    ] = None,
    template: options.Template = None,
    generations: options.Generations = None,
    max_tokens: options.MaxTokens = None,
    server: options.Server = None,
    features: Annotated[
        Path | None,
        flag(
            "Traces",
            "A .npy or trace store to use as traces; --reference is then one too.",
            metavar="FILE",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        flag("Traces", "A pretrained model, whose features are used as traces.", metavar="MODEL"),
    ] = None,
    layer: options.Layer = None,
    pool: options.Pool = None,
    window: options.Window = None,
    overlap: options.Overlap = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    precision: options.Precision = None,
    engine: options.Engine = None,
    address: options.Address = None,
    approximate: Annotated[
        bool,
        flag(
            "Speed", "Search only part of a large reference, and report the error.", "--approximate"
        ),
    ] = False,
    tolerance: Annotated[
        str | None,
        flag("Evaluation", "How far a predicted number may be off, as 2.5 or 10%.", metavar="X"),
    ] = None,
    grading: Annotated[
        str | None,
        flag(
            "Evaluation",
            "How answers are graded (lenient if generated, else exact).",
            metavar="lenient|exact",
        ),
    ] = None,
    wrong_below_f1: Annotated[
        float | None,
        flag("Evaluation", "Call an answer wrong under this F1, not when inexact.", metavar="X"),
    ] = None,
    labels: options.Labels = None,
    classes: Annotated[
        str | None,
        flag("Evaluation", options.CLASSES_HELP, metavar="FILE"),
    ] = None,
    map_points: Annotated[
        int, flag("Evaluation", "Points in the report's map; 0 for none.", metavar="N")
    ] = 5000,
    id: options.IdColumn = None,
    text: options.TextColumn = None,
    text_pair: options.TextPairColumn = None,
    label: options.LabelColumn = None,
    question: options.QuestionColumn = None,
    context: options.ContextColumn = None,
    answers: options.AnswersColumn = None,
    group: options.GroupColumn = None,
    header: options.Header = None,
    ignore: options.Ignore = None,
    task: options.Task = None,
) -> None:
    """Order inputs by the risk that the model gets them wrong."""


@job_command
def trace(
    inputs: options.Inputs,
    model: options.Model,
    sample: options.Sample = None,
    out: options.Out = Path("askance-traces"),
    seed: options.Seed = 0,
    progress: options.Progress = True,
    recheck: Annotated[
        bool, typer.Option("--recheck", help="Also store the rechecks, for ranking these inputs.")
    ] = False,
    template: options.Template = None,
    generations: options.Generations = None,
    max_tokens: options.MaxTokens = None,
    layer: options.Layer = None,
    pool: options.Pool = None,
    window: options.Window = None,
    overlap: options.Overlap = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    precision: options.Precision = None,
    engine: options.Engine = None,
    address: options.Address = None,
    labels: options.Labels = None,
    id: options.IdColumn = None,
    text: options.TextColumn = None,
    text_pair: options.TextPairColumn = None,
    label: options.LabelColumn = None,
    question: options.QuestionColumn = None,
    context: options.ContextColumn = None,
    answers: options.AnswersColumn = None,
    group: options.GroupColumn = None,
    header: options.Header = None,
    ignore: options.Ignore = None,
    task: options.Task = None,
) -> None:
    """Run a model once and store its traces, for use as inputs or as a reference."""
