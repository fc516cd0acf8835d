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
        result = getattr(askance, declaration.__name__)(**flags)
        # Imported late, as the sentences need NumPy and `--help` must not wait for it.
        from askance.cli.printing import print_result

        print_result(result)
        raise typer.Exit(0 if result.passed else GATE_FAILED)

    return command
