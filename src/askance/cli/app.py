"""The `askance` program, and its exit statuses."""

import atexit
import errno
import gc
import io
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import askance
from askance.cli import options
from askance.cli.audit import audit, taxonomy
from askance.cli.commands import TakingSeveralLogs
from askance.cli.fuzz import cover, fuzz, replay
from askance.cli.rank import rank, trace
from askance.cli.review import apply, export, report
from askance.errors import AskanceError, listing

BAD_INPUT, FAILURE = 2, 3
# Even asking whether a path exists can raise these.
_BAD_PATHS = errno.ENAMETOOLONG, errno.EACCES, errno.ELOOP

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=TakingSeveralLogs)(rank)
app.command()(trace)
app.command(cls=TakingSeveralLogs)(audit)
app.command()(taxonomy)
app.command()(cover)
app.command()(fuzz)
app.command()(replay)
app.command()(apply)
app.command()(export)
app.command()(report)


@app.command()
def demo(
    out: options.Out = Path("askance-demo"),
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
) -> None:
    """Find faults that are planted around a small digit reader. Needs no network."""
    from askance.cli.printing import print_result
    from askance.pages.conclusions.catalogue import conclusion_of
    from askance.runs.folder import read_summary

    result = askance.demo(out=out, overwrite=overwrite, seed=seed, progress=True)
    for part in (result.ranking, result.audit, result.fuzzing):
        print_result(part)
        print()
    conclusion = conclusion_of(read_summary(result.out))
    print(conclusion.headline, *(point.text for point in conclusion.found), sep="\n")
    print(f"Start at {result.out / 'report.html'}")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"askance {askance.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """Find where a model, its labels and its tests are wrong."""


def main() -> None:
    # Searching the libraries' objects for cycles, as they load and at exit, is a quarter of a
    # small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # A pipe on Windows takes only its code page, which lacks signs such as ∞.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="askance")
    except AskanceError as error:
        _refuse(str(error))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _BAD_PATHS and error.filename:
            _refuse(f"{listing([error.filename])} cannot be used ({error.strerror}); check it.")
        traceback.print_exc()
        sys.exit(FAILURE)


def _refuse(message: str) -> NoReturn:
    if os.environ.get("ASKANCE_TRACEBACK"):
        traceback.print_exc()
    from askance.progress import printable

    print(printable(f"Error: {message}"), file=sys.stderr)
    sys.exit(BAD_INPUT)
