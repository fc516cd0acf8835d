"""The `cover`, `fuzz` and `replay` commands. Each flag is the keyword of the same name."""

from pathlib import Path
from typing import Annotated

import typer

from askance.cli import options
from askance.cli.commands import job_command
from askance.cli.options import flag

Inputs = Annotated[
    Path,
    typer.Argument(
        help="Arrays, an image folder, or a table of texts, SMILES or questions.",
        metavar="INPUTS",
    ),
]
Kind = Annotated[
    str | None,
    typer.Option(
        "--kind",
        help="image, series, text, smiles, qa, pair or table; guessed if left out.",
        metavar="KIND",
    ),
]
MinCoverage = Annotated[
    str | None,
    flag(
        "Coverage", "Exit with 1 below this: 0.9 for every criterion, or cell=0.9.", metavar="SHARE"
    ),
]
Oracle = Annotated[str | None, typer.Option(help="Your own oracle.", metavar="FILE.py:FUNCTION")]
Layer = Annotated[
    str | None,
    flag(
        "Coverage", "NAME[:INDEX][:reverse]; by default the last recurrent layer.", metavar="NAME"
    ),
]
Reference = Annotated[
    Path | None, flag("Coverage", "Training inputs to calibrate on.", metavar="INPUTS")
]
StoredThresholds = Annotated[
    Path | None, flag("Coverage", "Measure as this earlier run did.", metavar="RUN")
]
Criteria = Annotated[
    str | None,
    flag(
        "Coverage",
        "Any of neuron, cell, gate, sequence, boundary, stepwise and temporal.",
        metavar="NAMES",
    ),
]
CellThreshold = Annotated[
    float | None, flag("Coverage", "For the change in the state.", metavar="X")
]
GateThreshold = Annotated[float | None, flag("Coverage", "For the gate's mean.", metavar="X")]
StepwiseThreshold = Annotated[
    float | None, flag("Coverage", "For a change at the edge of training.", metavar="X")
]
BoundaryThresholds = Annotated[
    tuple[float, float] | None, flag("Coverage", "For the gate's extremes.", metavar="LO HI")
]
Symbols = Annotated[int | None, flag("Coverage", "Symbols in a sequence's words (2).", metavar="K")]
SequenceWindow = Annotated[
    tuple[int, int] | None, flag("Coverage", "First and last step (the last five).", metavar="A B")
]
TemporalWindow = Annotated[
    tuple[int, int] | None, flag("Coverage", "First and last step (all).", metavar="A B")
]
State = Annotated[str | None, flag("Coverage", "The state to watch (h).", metavar="h|c")]
Gate = Annotated[str | None, flag("Coverage", "The gate to watch (f).", metavar="f|i|o")]
Variant = Annotated[
    str | None, flag("Coverage", "Follow testRNN's papers, or its code.", metavar="papers|code")
]
Vocabulary = Annotated[
    Path | None, flag("Texts", "Token ids as JSON, or one token a line.", metavar="FILE")
]
Steps = Annotated[int | None, flag("Texts", "Tokens that the model takes.", metavar="N")]
Padding = Annotated[
    str | None,
    flag("Texts", "The side to pad; left unless the model takes lengths.", metavar="left|right"),
]


@job_command
def cover(
    inputs: Inputs,
    model: options.Model,
    kind: Kind = None,
    sample: options.Sample = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    out: options.Out = Path("askance-cover"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    layer: Layer = None,
    reference: Reference = None,
    reference_sample: options.ReferenceSample = None,
    thresholds: StoredThresholds = None,
    criteria: Criteria = None,
    cell_threshold: CellThreshold = None,
    gate_threshold: GateThreshold = None,
    stepwise_threshold: StepwiseThreshold = None,
    boundary_thresholds: BoundaryThresholds = None,
    symbols: Symbols = None,
    sequence_window: SequenceWindow = None,
    temporal_window: TemporalWindow = None,
    state: State = None,
    gate: Gate = None,
    variant: Variant = None,
    min_coverage: MinCoverage = None,
    vocabulary: Vocabulary = None,
    steps: Steps = None,
    padding: Padding = None,
    id: options.IdColumn = None,
    text: options.TextColumn = None,
    header: options.Header = None,
    ignore: options.Ignore = None,
    task: options.Task = None,
) -> None:
    """Measure how much of a recurrent layer's behaviour the inputs exercise."""


@job_command
def fuzz(
    inputs: Inputs,
    model: options.Model,
    kind: Kind = None,
    sample: options.Sample = None,
    batch_size: options.BatchSize = None,
    device: options.Device = None,
    engine: options.Engine = None,
    address: options.Address = None,
    out: options.Out = Path("askance-fuzz"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    progress: options.Progress = True,
    mutator: Annotated[
        str | None, typer.Option(help="Your own mutator.", metavar="FILE.py:FUNCTION")
    ] = None,
    oracle: Oracle = None,
    taxonomy: Annotated[
        str | None,
        typer.Option(
            help="Ignore flips between overlapping classes: a run, a class file or imagenet.",
            metavar="RUN",
        ),
    ] = None,
    ranking: Annotated[
        Path | None, typer.Option(help="Start from the riskiest inputs of this run.", metavar="RUN")
    ] = None,
    top: Annotated[
        int | None, typer.Option(help="How many of the riskiest (100).", metavar="N")
    ] = None,
    max_failures: Annotated[
        int | None, typer.Option(help="Exit with 1 if more originals break.", metavar="N")
    ] = None,
    norm: Annotated[str, flag("Search", "How distance is measured.", metavar="linf|l2")] = "linf",
    radius: Annotated[
        float | None, flag("Search", "How far a mutant may lie from its original.", metavar="R")
    ] = None,
    relative: Annotated[
        bool, flag("Search", "The radius is in each feature's standard deviations.", "--relative")
    ] = False,
    range: Annotated[
        tuple[float, float] | None,
        flag("Search", "The valid values (0 to 1 for float images).", metavar="LO HI"),
    ] = None,
    columns: Annotated[
        str | None, flag("Search", "The columns of a table that may change (all).", metavar="A,B")
    ] = None,
    mutations: Annotated[
        str | None,
        flag("Search", "The kinds of change in a text, such as typo,synonym.", metavar="A,B"),
    ] = None,
    checker: Annotated[
        str | None,
        flag(
            "Search", "An entailment model, to check that a text's meaning stays.", metavar="MODEL"
        ),
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="Labels, if the inputs have none.", metavar="FILE")
    ] = None,
    task: Annotated[
        str | None, flag("Search", "What the outputs mean.", metavar="classify|multilabel|regress")
    ] = None,
    tolerance: Annotated[
        str | None,
        flag("Search", "The gap at which a value fails; one, or one per output.", metavar="X"),
    ] = None,
    budget: Annotated[
        int | None, flag("Search", "Evaluations for the whole run (50 per original).", metavar="N")
    ] = None,
    strategy: Annotated[
        str, flag("Search", "auto, paper, random, gradient or coverage.", metavar="NAME")
    ] = "auto",
    goal: Annotated[
        str | None, flag("Search", "Stop at this coverage: 0.9, or cell=0.9.", metavar="SHARE")
    ] = None,
    baseline: Annotated[
        bool, flag("Search", "Also run random mutation, on a budget of its own.", "--baseline")
    ] = False,
    layer: Layer = None,
    reference: Reference = None,
    reference_sample: options.ReferenceSample = None,
    thresholds: StoredThresholds = None,
    criteria: Criteria = None,
    cell_threshold: CellThreshold = None,
    gate_threshold: GateThreshold = None,
    stepwise_threshold: StepwiseThreshold = None,
    boundary_thresholds: BoundaryThresholds = None,
    symbols: Symbols = None,
    sequence_window: SequenceWindow = None,
    temporal_window: TemporalWindow = None,
    state: State = None,
    gate: Gate = None,
    variant: Variant = None,
    min_coverage: MinCoverage = None,
    vocabulary: Vocabulary = None,
    steps: Steps = None,
    padding: Padding = None,
    id: options.IdColumn = None,
    text: options.TextColumn = None,
    text_pair: options.TextPairColumn = None,
    label: options.LabelColumn = None,
    question: options.QuestionColumn = None,
    context: options.ContextColumn = None,
    header: options.Header = None,
    ignore: options.Ignore = None,
) -> None:
    """Search near the inputs for ones that change the model's prediction."""


@job_command
def replay(
    run: Annotated[Path, typer.Argument(help="The --out folder of askance fuzz.", metavar="RUN")],
    model: options.Model,
    oracle: Oracle = None,
    vocabulary: Vocabulary = None,
    max_failures: Annotated[
        int, typer.Option(help="Exit with 1 only if more still fail.", metavar="N")
    ] = 0,
    max_changed: Annotated[
        float,
        typer.Option(help="Exit with 1 if more originals get another prediction.", metavar="SHARE"),
    ] = 0.5,
    afresh: Annotated[
        Path | None,
        typer.Option(help="Also search these inputs, as the run did.", metavar="INPUTS"),
    ] = None,
    device: options.Device = None,
    out: options.Out = Path("askance-replay"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    task: options.Task = None,
) -> None:
    """Try stored failures on a model. Exits with 1 if any still fails."""
