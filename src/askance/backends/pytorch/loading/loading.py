"""From whatever the user calls a model to an `askance.Model`."""

import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from askance.backends.pytorch.feeding.calling import users_code
from askance.backends.pytorch.keras.network import KerasModel
from askance.backends.pytorch.loading.timm_models import load_timm
from askance.backends.pytorch.model import Model
from askance.core.inputs import Inputs
from askance.errors import AskanceError

_FILE_AND_FUNCTION = re.compile(r"(.+\.py)(?::(\w+))?")


@dataclass(frozen=True)
class Loaded:
    """A model as the user gave it, before it is fitted to any inputs."""

    name: str
    model: Model | nn.Module
    processor: Any = None
    code: bytes = b""  # the file that built it

    def adapted(
        self, inputs: Inputs, window: int | None, overlap: int | None, as_encoder: bool
    ) -> Model:
        """An encoder's outputs are features, so it is run as a regression model would be."""
        if any(base.__name__ == "PreTrainedModel" for base in type(self.model).__mro__):
            from askance.backends.pytorch.loading import huggingface

            if as_encoder:
                return huggingface.adapt_encoder(self.model, self.processor, inputs)
            return huggingface.adapt(self.model, self.processor, inputs, window, overlap)
        task = self.model.task if isinstance(self.model, KerasModel) else "classify"
        model = self.model if isinstance(self.model, Model) else Model(self.model, task=task)
        if as_encoder:
            return Model(model.module, task="regress", encode=model.encode, decode=model.decode)
        return model


def load_model(model: str | os.PathLike[str]) -> nn.Module:
    """Load a Hugging Face model, a Keras file or `file.py:function`, in evaluation mode."""
    loaded = load(model).model
    return (loaded.module if isinstance(loaded, Model) else loaded).eval()


def load(given: Any, as_encoder: bool = False) -> Loaded:
    if not isinstance(given, str | os.PathLike):
        return _from_object(given, "model")
    name = os.fspath(given)
    if match := _FILE_AND_FUNCTION.fullmatch(name):
        return _from_file(Path(match[1]), name)
    if Path(name).is_file() and Path(name).suffix.lower() in (".h5", ".hdf5", ".keras"):
        return Loaded(name, KerasModel(Path(name)).eval(), code=Path(name).read_bytes())
    if Path(name).is_file():
        raise AskanceError(
            f"{name} is a file of weights, which askance does not open; "
            "load it in a function of your own and pass file.py:function."
        )
    is_hub_name = re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) and not name.endswith(
        (".h5", ".keras")
    )
    if not Path(name).is_dir() and not is_hub_name:
        raise AskanceError(f"The model {name} does not exist; check the path.")
    if name.startswith("timm/") and not Path(name).is_dir():
        return Loaded(name, load_timm(name, as_encoder))
    from askance.backends.pytorch.loading import huggingface

    return Loaded(name, huggingface.load_module(name, as_encoder))


def anchored(given: Any) -> Any:
    """A model's or function's name, made to mean the same from any working folder."""
    if not isinstance(given, str | os.PathLike):
        return given
    name = os.fspath(given)
    is_path = _FILE_AND_FUNCTION.fullmatch(name) or Path(name).exists()
    return str(Path(name).absolute()) if is_path else name


def _from_object(given: Any, what: str) -> Loaded:
    model, processor = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    if not isinstance(model, Model | nn.Module):
        raise AskanceError(
            f"{what} is a {type(given).__name__}; it must be an nn.Module, an askance.Model, "
            "or a Hugging Face (module, tokenizer) pair."
        )
    module = model.module if isinstance(model, Model) else model
    return Loaded(getattr(module, "name_or_path", "") or type(module).__name__, model, processor)


def load_function(name: str) -> Callable[..., Any]:
    """Run the file of `file.py:function`, and return the function."""
    match = _FILE_AND_FUNCTION.fullmatch(name)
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
    with _beside(path), users_code(name):
        # Cached bytecode goes by whole seconds, and could hide a quick edit.
        exec(compile(code, path.absolute(), "exec", dont_inherit=True), vars(script))
    if not callable(found := getattr(script, function, None)):
        raise AskanceError(f"{path} has no function {function!r}; check the name.")
    return found  # type: ignore[no-any-return]


@contextmanager
def _beside(path: Path) -> Iterator[None]:
    """As when Python runs a script, the file may import its neighbours."""
    sys.path.insert(0, folder := str(path.absolute().parent))
    try:
        yield
    finally:
        sys.path.remove(folder)


def _from_file(path: Path, name: str) -> Loaded:
    build = load_function(name)
    with _beside(path), users_code(name):
        built = _from_object(build(), f"What {name} returned")
    return Loaded(name, built.model, built.processor, path.read_bytes())
