"""The `audit` and `taxonomy` commands. Each flag is the keyword of the same name."""

from pathlib import Path
from typing import Annotated

import typer

from askance.cli import options
from askance.cli.commands import job_command
from askance.cli.options import flag


@job_command
def audit(
    inputs: Annotated[
        Path | None,
        typer.Argument(
            help="A labelled table, SQuAD JSON, a folder of images per class, or arrays.",
            metavar="[INPUTS]",
        ),
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="Labels, if the inputs have none.", metavar="FILE")
    ] = None,
    classes: options.Classes = None,
    sample: options.Sample = None,
    out: options.Out = Path("askance-audit"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    progress: options.Progress = True,
    predictions: Annotated[
        list[Path] | None,
        flag(
            "Experts",
            "Saved probabilities, logits, top answers or values, from models that did not train on "
            "these labels; or logs of their answers.",
            metavar="FILE...",
        ),
    ] = None,
    logits: Annotated[
        bool, flag("Experts", "The .npy files and tables hold logits.", "--logits")
    ] = False,
    model: Annotated[
        list[str] | None,
        flag("Experts", f"A model to run. {options.MODEL_HELP}", "--model", metavar="MODEL"),
    ] = None,
    encoder: Annotated[
        list[str] | None,
        flag("Experts", "A pretrained model to fit out-of-fold heads on.", metavar="MODEL"),
    ] = None,
    features: Annotated[
        list[Path] | None,
        flag("Experts", "A .npy or trace store to fit out-of-fold heads on.", metavar="FILE"),
    ] = None,
    unanswerable: options.Unanswerable = None,
    template: options.Template = None,
    generations: options.Generations = None,
    max_tokens: options.MaxTokens = None,
    server: options.Server = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    precision: options.Precision = None,
    engine: options.Engine = None,
    address: options.Address = None,
    rule: Annotated[
        str,
        flag("Findings", "posterior, pooled, or Liem and Panichella's consensus.", metavar="NAME"),
    ] = "posterior",
    top_k: Annotated[
        int | None,
        flag("Findings", "A consensus miss is in no expert's top K (1 to 5).", metavar="K"),
    ] = None,
    max_suspect: Annotated[
        float | None,
        flag("Findings", "Exit with 1 if a larger share of labels is suspect.", metavar="SHARE"),
    ] = None,
    labelled: Annotated[
        list[Path] | None, flag("Findings", "Earlier decisions, to learn from.", metavar="FILE")
    ] = None,
    reference: Annotated[
        Path | None, flag("Duplicates", "Another split, to look for leakage.", metavar="INPUTS")
    ] = None,
    max_duplicates: Annotated[
        float | None,
        flag("Duplicates", "Exit with 1 if a larger share repeats or leaks.", metavar="SHARE"),
    ] = None,
    id: options.IdColumn = None,
    text: options.TextColumn = None,
    text_pair: options.TextPairColumn = None,
    label: options.LabelColumn = None,
    question: options.QuestionColumn = None,
    context: options.ContextColumn = None,
    answers: options.AnswersColumn = None,
    group: Annotated[
        str | None, flag("Columns", "Inputs that must share a fold.", metavar="NAME")
    ] = None,
    header: options.Header = None,
    ignore: options.Ignore = None,
    task: options.Task = None,
) -> None:
    """Find the labels that are wrong, with a reason for each."""


@job_command
def taxonomy(
    classes: Annotated[
        str,
        typer.Argument(
            help="Class names or synset ids: a file, a,b,c or imagenet.", metavar="FILE"
        ),
    ],
    by_name: Annotated[
        bool, typer.Option("--by-name", help="Also relate every other sense of each name.")
    ] = False,
    out: options.Out = Path("askance-taxonomy"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
) -> None:
    """Find the classes that WordNet says overlap, from their names alone."""
