"""Turning a declaration of flags into a command."""

import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import askance
from askance.config import print_json, read_config

GATE_FAILED = 1


def job_command(declaration: Callable[..., None]) -> Callable[..., None]:
    """Make a command that calls the job of the same name, with each flag as a keyword."""

    @wraps(declaration)
    def command(config: Path | None, json: bool, **flags: object) -> None:
        # Imported late, as these need NumPy and `--help` must not wait for it.
        from askance.cli.printing import print_result, printing_first_lines

        # With --json, standard output holds nothing else, even if a model prints.
        with redirect_stdout(sys.stderr if json else sys.stdout):
            with printing_first_lines() as shown_notes:
                result = getattr(askance, declaration.__name__)(**flags)
            print_result(result, shown_notes)
        if json:
            print_json(result.summary)
        raise typer.Exit(0 if result.passed else GATE_FAILED)

    own = inspect.signature(declaration)
    shared = inspect.signature(_shared_flags).parameters.values()
    command.__signature__ = own.replace(parameters=[*own.parameters.values(), *shared])  # type: ignore[attr-defined]
    command.__annotations__ = declaration.__annotations__ | _shared_flags.__annotations__
    return command


def _take_defaults(context: typer.Context, path: Path | None) -> Path | None:
    """Let a config file's flags stand where the command line gives none."""
    if path is not None:
        flags = {str(flag.name): flag for flag in context.command.params}
        given = read_config(path, str(context.command.name), flags)
        context.default_map = {n: _as_typed(value, flags[n]) for n, value in given.items()}
    return path


def _as_typed(value: Any, flag: Any) -> Any:
    """Return a config's value as it would be typed, so that it is checked in the same way."""
    parts = [str(part) for part in (value if isinstance(value, list) else [value])]
    return parts if flag.multiple or flag.nargs != 1 else ",".join(parts)


def _shared_flags(
    config: Annotated[
        Path | None,
        typer.Option(
            help="Take flags from a TOML file.",
            metavar="FILE",
            is_eager=True,
            callback=_take_defaults,
        ),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Declare the flags that every job's command has."""


class TakingSeveralLogs(TyperCommand):
    """Lets `--predictions a.npy b.npy`, and so a shell's `*.npy`, stand for the flag repeated."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for argument in args:
            if spelled_out[-2:-1] == ["--predictions"] and not argument.startswith("-"):
                spelled_out.append("--predictions")
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)
