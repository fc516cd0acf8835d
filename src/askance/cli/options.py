"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def flag(panel: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


MODEL_HELP = "A Hugging Face name or folder, a Keras or ONNX file, or file.py:function."
CLASSES_HELP = "Class names or synset ids in the model's order: a file, a,b,c or imagenet."

INPUTS_HELP = "SQuAD JSON, JSON Lines, CSV, Parquet, .npy, .npz, an image folder or a trace store."

Inputs = Annotated[Path, typer.Argument(help=INPUTS_HELP, metavar="INPUTS")]
Model = Annotated[str, typer.Option("--model", help=MODEL_HELP, metavar="MODEL")]
ReferenceSample = Annotated[
    int | None, typer.Option(help="Use N reference inputs, drawn at random.", metavar="N")
]
Out = Annotated[Path, typer.Option(help="The folder to write to.", metavar="DIR")]
Seed = Annotated[int, typer.Option(help="For all that is random.", metavar="N")]
Sample = Annotated[int | None, typer.Option(help="Use N inputs, drawn at random.", metavar="N")]
Progress = Annotated[bool, typer.Option(help="Show progress and time remaining.")]

Layer = Annotated[
    str | None,
    flag(
        "Traces",
        "A name from named_modules(), NAME:input, or a block's number. "
        "By default, what the last linear layer reads.",
        metavar="NAME",
    ),
]
Pool = Annotated[
    str | None,
    flag(
        "Traces",
        "context-mean, first-token, last-token, predicted-start, predicted-end, predicted-span, "
        "predicted-contrast, channel-mean or flatten; several, with commas, are joined.",
        metavar="NAMES",
    ),
]
Window = Annotated[
    int | None, flag("Traces", "Tokens per window of a long context (384).", metavar="N")
]
Overlap = Annotated[
    int | None, flag("Traces", "Tokens that two windows share (a third).", metavar="N")
]
BatchSize = Annotated[
    int | None,
    flag("Speed", "Inputs at a time; by default what suits the model.", metavar="N"),
]

Labels = Annotated[
    Path | None, flag("Evaluation", "Labels in a .npy or a table of their own.", metavar="FILE")
]
IdColumn = Annotated[str | None, flag("Columns", "Ids (id; else row numbers).", metavar="NAME")]
TextColumn = Annotated[str | None, flag("Columns", "Texts (text).", metavar="NAME")]
TextPairColumn = Annotated[
    str | None, flag("Columns", "The second text of a pair (text_pair).", metavar="NAME")
]
LabelColumn = Annotated[str | None, flag("Columns", "Right classes (label).", metavar="NAME")]
QuestionColumn = Annotated[
    str | None, flag("Columns", "Questions (question or prompt).", metavar="NAME")
]
ContextColumn = Annotated[str | None, flag("Columns", "Passages (context).", metavar="NAME")]
AnswersColumn = Annotated[str | None, flag("Columns", "Right answers (answers).", metavar="NAME")]
GroupColumn = Annotated[
    str | None,
    flag("Columns", "What intervals resample, such as articles (title).", metavar="NAME"),
]

Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Drop askance's own result in --out; by default it is kept."),
]
Classes = Annotated[str | None, typer.Option(help=CLASSES_HELP, metavar="FILE")]
Unanswerable = Annotated[
    bool | None, typer.Option(help="Let a QA model abstain (on for a SQuAD 2.0 file).")
]
Device = Annotated[
    str | None, flag("Speed", "Where models and distances run, such as cuda.", metavar="NAME")
]
Precision = Annotated[
    str | None,
    flag("Speed", "auto, bfloat16 or float16, for faster models (float32).", metavar="NAME"),
]
Engine = Annotated[
    str | None, flag("Speed", "ray starts a Ray on this machine.", metavar="local|ray")
]
Address = Annotated[str | None, flag("Speed", "Run on this Ray cluster.", metavar="HOST:PORT")]


Header = Annotated[
    str | None, flag("Columns", "The columns of a CSV that has no header.", metavar="A,B")
]
Ignore = Annotated[str | None, flag("Columns", "Columns to leave out.", metavar="A,B")]
Task = Annotated[
    str | None,
    typer.Option(
        "--task",
        help="What the model is for, if not what it declares.",
        metavar="classify|multilabel|regress|qa|generate",
    ),
]
Template = Annotated[
    str | None,
    flag("Generation", "The prompt, with columns in braces, as in {question}.", metavar="TEXT"),
]
Generations = Annotated[
    int | None,
    flag("Generation", "Samples besides the likeliest answer (4; on a server 5).", metavar="N"),
]
MaxTokens = Annotated[
    int | None, flag("Generation", "Tokens in one answer (64; on a server 512).", metavar="N")
]
Server = Annotated[
    str | None,
    flag(
        "Generation",
        "An OpenAI-compatible address. --model is the served name, and OPENAI_API_KEY the key.",
        metavar="URL",
    ),
]
