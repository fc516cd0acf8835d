"""The `apply`, `export` and `report` commands. Each flag is the keyword of the same name."""

from pathlib import Path
from typing import Annotated

import typer

from askance.cli import options
from askance.cli.commands import job_command


@job_command
def apply(
    data: Annotated[
        Path, typer.Argument(help="The file or image folder that holds the labels.", metavar="DATA")
    ],
    decisions: Annotated[
        list[Path],
        typer.Option(
            help="From review.html or Label Studio, or a table of id and label; may be repeated.",
            metavar="FILE",
        ),
    ],
    classes: options.Classes = None,
    out: options.Out = Path("askance-apply"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    id: options.IdColumn = None,
    text: options.TextColumn = None,
    text_pair: options.TextPairColumn = None,
    label: options.LabelColumn = None,
    question: options.QuestionColumn = None,
    context: options.ContextColumn = None,
    answers: options.AnswersColumn = None,
    header: options.Header = None,
    ignore: options.Ignore = None,
    task: options.Task = None,
) -> None:
    """Write a corrected copy of a data set, in its own format."""


@job_command
def export(
    run: Annotated[Path, typer.Argument(help="The --out folder of rank or audit.", metavar="RUN")],
    top: Annotated[
        int | None, typer.Option(help="The first N, and not those picked or suspect.", metavar="N")
    ] = None,
    image_url: Annotated[
        str | None, typer.Option(help="An image's URL is this, then its id.", metavar="PREFIX")
    ] = None,
    out: options.Out = Path("askance-export"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
) -> None:
    """Write the picked inputs as Label Studio tasks, with their labelling config."""


@job_command
def report(
    runs: Annotated[
        list[Path], typer.Argument(help="Run folders, oldest first.", metavar="RUN...")
    ],
    out: options.Out = Path("askance-report"),
    overwrite: options.Overwrite = False,
    redact: Annotated[
        bool, typer.Option("--redact", help="Leave the inputs' content out of the page.")
    ] = False,
    seed: options.Seed = 0,
) -> None:
    """Put runs on one page to forward, with what each fixed and broke."""
