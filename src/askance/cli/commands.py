"""Turning a declaration of flags into a command."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import typer
from typer.core import TyperCommand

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


class TakingSeveralLogs(TyperCommand):
    """Lets `--predictions a.npy b.npy`, and so a shell's `*.npy`, stand for the flag repeated."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for argument in args:
            if spelled_out[-2:-1] == ["--predictions"] and not argument.startswith("-"):
                spelled_out.append("--predictions")
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)
