"""`--config` and `--json`: flags from a TOML file, and a summary for programs."""

import json
import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from askance.errors import AskanceError


def read_config(path: Path, job: str, names: Collection[str]) -> dict[str, Any]:
    """Return the keywords that a file gives to `job`, whose keywords are `names`.

    They stand at the top or in a table named for the job, all perhaps under `[tool.askance]`.
    """
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise AskanceError(
            f"--config {path} cannot be read ({error.strerror}); check it."
        ) from error
    except (ValueError, RecursionError) as error:
        raise AskanceError(f"{path} is not valid TOML ({error}); mend it there.") from error
    if path.name == "pyproject.toml" or "tool" in content:
        content = content.get("tool", {}).get("askance", {})
    tables = {key: value for key, value in content.items() if isinstance(value, dict)}
    flags = {key: v for key, v in content.items() if key not in tables} | tables.get(job, {})
    if not flags:
        raise AskanceError(f"{path} has no flags for {job}; put them at its top, or under [{job}].")
    return dict(_keyword(key, value, path, job, names) for key, value in flags.items())


def print_json(summary: object) -> None:
    print(json.dumps(summary, indent=2), flush=True)


def _keyword(key: str, value: Any, path: Path, job: str, names: Collection[str]) -> tuple[str, Any]:
    name = key.lower().lstrip("-").replace("-", "_")
    if name.startswith("no_") and name[3:] in names and isinstance(value, bool):
        return name[3:], not value
    for spelling in (name, f"{name}_"):  # `for` is Python's own word
        if spelling in names and spelling != "config":
            return spelling, value
    near = get_close_matches(name, list(names), 1)
    remedy = f"did you mean {near[0].strip('_').replace('_', '-')}?" if near else "remove it."
    raise AskanceError(f"{path} has {key}, which is no flag of {job}; {remedy}")
