"""From whatever the user calls a model to an `askance.Model`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from askance.backends.pytorch.keras.network import KerasModel
from askance.backends.pytorch.loading.adapted import Adapted
from askance.backends.pytorch.loading.hub import Location, check_folder
from askance.backends.pytorch.loading.timm_models import TimmEncoder, load_timm
from askance.backends.pytorch.model import Model, as_embedding, variant_of
from askance.backends.pytorch.wrappers import plain_module, refuse_exported
from askance.backends.user_code import FILE_AND_FUNCTION, beside, load_function, users_code
from askance.core.inputs import Inputs
from askance.core.models import ModelSettings
from askance.errors import AskanceError
from askance.inputs.files import extension

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".npy", ".npz", ".xlsx")
_WEIGHT_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt", ".safetensors")
_FILE_SUFFIXES = (".h5", ".keras", ".onnx", ".pkl", *_DATA_SUFFIXES, *_WEIGHT_SUFFIXES)


@dataclass(frozen=True)
class Loaded:
    """A model as the user gave it, before it is fitted to any inputs."""

    name: str
    model: Model | nn.Module
    processor: Any = None
    code: bytes = b""  # the file that built it
    revision: str | None = None

    def adapted(self, inputs: Inputs, settings: ModelSettings, as_encoder: bool) -> Adapted:
        """Join the model to what feeds it inputs of this modality."""
        if any(base.__name__ == "PreTrainedModel" for base in type(self.model).__mro__):
            from askance.backends.pytorch.loading import huggingface

            module: Any = self.model
            location = Location(module.name_or_path, self.revision)
            if as_encoder:
                return huggingface.adapt_encoder(module, location, self.processor, inputs)
            return huggingface.adapt(module, location, self.processor, inputs, settings)
        model = self.model if isinstance(self.model, Model) else Model(self.model)
        if as_encoder:
            features = as_embedding(model.module, model.encode, model.decode)
            return Adapted(features, features_source="its output")
        if isinstance(keras := self.model, KerasModel):
            return Adapted(
                variant_of(model, keras.task, None), keras.task_source, keras.gives_logits
            )
        if isinstance(model.encode, TimmEncoder):
            return Adapted(model, "timm", gives_logits=True)
        return Adapted(model, "its askance.Model" if model is self.model else None)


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
        raise _other_file(Path(name))
    is_hub_name = (
        re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?(@\S+)?", name)
        and extension(Path(name)) not in _FILE_SUFFIXES
    )
    if not Path(name).is_dir() and not is_hub_name:
        raise AskanceError(f"The model {name} does not exist; check the path.")
    if name.startswith("timm/") and not Path(name).is_dir():
        return Loaded(name, load_timm(name, as_encoder))
    if Path(name).is_dir():
        check_folder(Path(name))
    from askance.backends.pytorch.loading import huggingface

    location = Location.of(name)
    return Loaded(name, huggingface.load_module(location, as_encoder), revision=location.revision)


def _other_file(path: Path) -> AskanceError:
    """Say what a file is that askance cannot load as a model."""
    if extension(path) in _DATA_SUFFIXES and path.name != "config.json":
        return AskanceError(
            f"{path} is a file of data, and no model. Give inputs before the flags, and saved "
            "predictions to askance audit as --predictions."
        )
    if (path.parent / "config.json").exists():
        return AskanceError(
            f"{path} is one file of a model; askance does not open it alone, "
            f"so pass the folder {path.parent}."
        )
    if extension(path) in (".onnx", ".joblib", ".pt2", ".tflite", ".pb", ".gguf"):
        return AskanceError(
            f"{path} is a model in a format that askance cannot run; give a Hugging Face model, "
            "a Keras file, or a PyTorch module from file.py:function."
        )
    what = "a file of weights, which" if extension(path) in _WEIGHT_SUFFIXES else "a file that"
    return AskanceError(
        f"{path} is {what} askance does not open; build the PyTorch module in a function of your "
        "own, and pass file.py:function."
    )


def _from_object(source: Any, what: str) -> Loaded:
    model, processor = source if isinstance(source, tuple) and len(source) == 2 else (source, None)
    refuse_exported(model)
    model = plain_module(model) if isinstance(model, nn.Module) else model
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
