"""From whatever the user calls a model to an `askance.Model`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from askance.backends.pytorch.keras.network import KerasModel
from askance.backends.pytorch.loading.timm_models import load_timm
from askance.backends.pytorch.model import Model, as_embedding
from askance.backends.user_code import FILE_AND_FUNCTION, beside, load_function, users_code
from askance.core.inputs import Inputs
from askance.errors import AskanceError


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
        """Join the model to what feeds it inputs of this modality."""
        if any(base.__name__ == "PreTrainedModel" for base in type(self.model).__mro__):
            from askance.backends.pytorch.loading import huggingface

            if as_encoder:
                return huggingface.adapt_encoder(self.model, self.processor, inputs)
            return huggingface.adapt(self.model, self.processor, inputs, window, overlap)
        task = self.model.task if isinstance(self.model, KerasModel) else "classify"
        model = self.model if isinstance(self.model, Model) else Model(self.model, task=task)
        if as_encoder:
            return as_embedding(model.module, model.encode, model.decode)
        return model


def load_model(model: str | os.PathLike[str]) -> nn.Module:
    """Load a model as a PyTorch module, in evaluation mode.

    Args:
        model: A Hugging Face or timm name or folder, a Keras file, or `file.py:function`.
    """
    loaded = load(model).model
    return (loaded.module if isinstance(loaded, Model) else loaded).eval()


def load(source: Any, as_encoder: bool = False) -> Loaded:
    if not isinstance(source, str | os.PathLike):
        return _from_object(source, "model")
    name = os.fspath(source)
    if match := FILE_AND_FUNCTION.fullmatch(name):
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


def _from_object(source: Any, what: str) -> Loaded:
    model, processor = source if isinstance(source, tuple) and len(source) == 2 else (source, None)
    if not isinstance(model, Model | nn.Module):
        raise AskanceError(
            f"{what} is a {type(source).__name__}; it must be an nn.Module, an askance.Model, "
            "or a Hugging Face (module, tokenizer) pair."
        )
    module = model.module if isinstance(model, Model) else model
    return Loaded(getattr(module, "name_or_path", "") or type(module).__name__, model, processor)


def _from_file(path: Path, name: str) -> Loaded:
    build = load_function(name)
    with beside(path), users_code(name):
        built = _from_object(build(), f"What {name} returned")
    return Loaded(name, built.model, built.processor, path.read_bytes())
