"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
import inspect
import re
from pathlib import Path

import pytest
import typer

import askance
from askance.cli.app import app
from askance.modalities.catalogue import MODALITIES, all_domains
from askance.tasks.catalogue import TASKS

SOURCE = Path(askance.__file__).parent
COMMANDS = typer.main.get_command(app).commands
FUNCTIONS = [name for name in askance.__all__ if inspect.isfunction(getattr(askance, name))]
MEMBERS = {*TASKS, *MODALITIES, *all_domains()}
# The Hugging Face adapter says which modality each head takes.
MAY_ASK = ("tasks/", "modalities/", "backends/pytorch/loading/huggingface")


def questions_of_membership(code):
    """Return the lines that compare a task or modality with the name of one."""
    return [
        node.lineno
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Compare)
        and re.search("task|modality|domain|kind", ast.unparse(node))
        and MEMBERS & {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
    ]


def test_nothing_outside_a_seam_asks_which_member_it_has():
    assert questions_of_membership('if inputs.modality in ("qa", "text"): pass') == [1]
    paths = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    asking = {n: questions_of_membership(path.read_bytes()) for n, path in paths.items()}
    assert {n: lines for n, lines in asking.items() if lines and not n.startswith(MAY_ASK)} == {}


def test_no_folder_has_over_twenty_modules():
    folders = (path.parent for path in SOURCE.rglob("__init__.py"))
    assert [folder for folder in folders if len(list(folder.glob("*.py"))) > 20] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_functions_keywords_and_defaults(name):
    keywords = inspect.signature(getattr(askance, name)).parameters
    # Every job takes these two through one decorator; tests/deciding/test_routine.py tries them.
    flags = {f.name: f for f in COMMANDS[name].params if f.name not in ("config", "json")}
    assert flags.keys() | {"progress"} == keywords.keys() | {"progress"}
    # Only a command shows progress, and has a folder to write to, without being asked.
    by_choice = {"progress"} | ({"out"} if keywords["out"].default is None else set())
    for key in flags.keys() - by_choice:
        flag, default = flags[key], keywords[key].default
        assert flag.required == (default is inspect.Parameter.empty), key
        assert flag.required or str(flag.default) == str(default), key


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_explains_each_argument(name):
    function = getattr(askance, name)
    entries = re.findall(r"^    ([\w, ]+): ", inspect.getdoc(function), re.MULTILINE)
    explained = [word for entry in entries for word in entry.split(", ")]
    assert sorted(explained) == sorted(inspect.signature(function).parameters)
