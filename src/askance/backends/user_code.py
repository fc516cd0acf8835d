"""Running the user's own Python: `file.py:function`, and failures inside it."""

import hashlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from askance.devices import is_out_of_memory
from askance.errors import AskanceError

FILE_AND_FUNCTION = re.compile(r"(.+\.py)(?::(\w+))?")


def anchored(source: Any) -> Any:
    """Make a model's or function's name mean the same from any working folder."""
    if not isinstance(source, str | os.PathLike):
        return source
    name = os.fspath(source)
    is_path = FILE_AND_FUNCTION.fullmatch(name) or Path(name).exists()
    return str(Path(name).absolute()) if is_path else name


class Built(NamedTuple):
    """What `file.py:function` returned, with that name and the file's content."""

    model: Any
    name: str
    code: bytes


def names_builder(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and bool(
        FILE_AND_FUNCTION.fullmatch(os.fspath(source))
    )


def build(source: Any) -> Built | None:
    """Call the function that `source` names, or return None if it is no `file.py:function`."""
    if not names_builder(source):
        return None
    builder = load_function(name := os.fspath(source))
    path = Path(name.rpartition(":")[0])
    try:
        inspect.signature(builder).bind()
    except TypeError as error:
        raise AskanceError(
            f"{name} takes arguments, but askance calls it with none, to build the model. If it "
            f"predicts, add def build(): return askance.Model({name.rpartition(':')[2]}), and "
            f"pass {path}:build."
        ) from error
    with beside(path), users_code(name):
        return Built(builder(), name, path.read_bytes())


def load_function(name: str) -> Callable[..., Any]:
    """Run the file of `file.py:function`, and return the function."""
    match = FILE_AND_FUNCTION.fullmatch(name)
    if match is None or match[2] is None:
        raise AskanceError(f"Name the function too, as in {Path(name).stem}.py:function.")
    path, function = Path(match[1]), match[2]
    if not path.is_file():
        raise AskanceError(f"The file {path} does not exist; check the path.")
    code = path.read_bytes()
    module_name = f"askance_model_{hashlib.sha256(code).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(module_name, path.absolute())
    assert spec is not None
    script = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    with beside(path), users_code(name):
        # Cached bytecode goes by whole seconds, and could hide a quick edit.
        exec(compile(code, path.absolute(), "exec", dont_inherit=True), vars(script))
    if not callable(found := getattr(script, function, None)):
        raise AskanceError(f"{path} has no function {function!r}; check the name.")
    return found  # type: ignore[no-any-return]


@contextmanager
def beside(path: Path) -> Iterator[None]:
    """Let a file import its neighbours, as when Python runs it as a script."""
    sys.path.insert(0, folder := str(path.absolute().parent))
    try:
        yield
    finally:
        sys.path.remove(folder)


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Report a failure in the user's own code as bad input, keeping its cause."""
    try:
        yield
    except Exception as error:
        if isinstance(error, AskanceError) or is_out_of_memory(error):
            raise
        raise AskanceError(
            f"{what} failed with {type(error).__name__}: {error}. Check that the model suits "
            "these inputs; set ASKANCE_TRACEBACK=1 to see where it failed."
        ) from error


class PluggedIn:
    """A function of the user's, or `file.py:function`, which a worker loads for itself."""

    def __init__(self, source: Any, what: str) -> None:
        self._source, self._what = anchored(source), what
        self._function = source if callable(source) else load_function(str(source))

    def __reduce__(self) -> tuple[Any, ...]:
        return PluggedIn, (self._source, self._what)

    def __call__(self, *arguments: Any) -> Any:
        with users_code(self._what):
            return self._function(*arguments)
