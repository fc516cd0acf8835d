"""Turning a declaration of flags into a command."""

from collections.abc import Callable
from functools import wraps

import typer

import askance

GATE_FAILED = 1


def job_command(declaration: Callable[..., None]) -> Callable[..., None]:
    """Make a command that calls the job of the same name, with each flag as a keyword."""

    @wraps(declaration)
    def command(**flags: object) -> None:
        # Imported late, as these need NumPy and `--help` must not wait for it.
        from askance.cli.printing import print_result, printing_first_lines

        with printing_first_lines() as shown_notes:
            result = getattr(askance, declaration.__name__)(**flags)
        print_result(result, shown_notes)
        raise typer.Exit(0 if result.passed else GATE_FAILED)

    return command
