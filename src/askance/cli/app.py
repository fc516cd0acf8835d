"""The `askance` program, and its exit statuses."""

import os
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

import askance
from askance.cli import options
from askance.cli.audit import AuditCommand, audit, taxonomy
from askance.cli.fuzz import cover, fuzz, replay
from askance.cli.printing import print_audit, print_fuzzing, print_ranking
from askance.cli.rank import rank, trace
from askance.errors import AskanceError

BAD_INPUT, FAILURE = 2, 3

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(rank)
app.command()(trace)
app.command(cls=AuditCommand)(audit)
app.command()(taxonomy)
app.command()(cover)
app.command()(fuzz)
app.command()(replay)


@app.command()
def demo(out: options.Out = Path("askance-demo"), seed: options.Seed = 0) -> None:
    """Rank, audit and fuzz a small LSTM and its digits. Needs no network."""
    result = askance.demo(out=out, seed=seed, progress=True)
    print_ranking(result.ranking)
    print()
    print_audit(result.audit)
    print()
    print_fuzzing(result.fuzzing)
    print(f"\nStart at {result.out / 'report.html'}")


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
    """Find where a neural network, its labels and its tests are wrong."""


def main() -> None:
    try:
        app(prog_name="askance")
    except AskanceError as error:
        if os.environ.get("ASKANCE_TRACEBACK"):
            traceback.print_exc()
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:
        traceback.print_exc()
        sys.exit(FAILURE)
