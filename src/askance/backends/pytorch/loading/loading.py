"""From whatever the user calls a model to an `askance.Model`."""

import copy
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from askance.backends.model import Model
from askance.backends.pytorch.keras.network import KerasModel
from askance.backends.pytorch.loading.adapted import Adapted
from askance.backends.pytorch.loading.hub import Location, check_folder
from askance.backends.pytorch.loading.timm_models import TimmEncoder, load_timm
from askance.backends.pytorch.model import as_embedding, variant_of
from askance.backends.pytorch.wrappers import plain_module, refuse_exported
from askance.backends.user_code import Built, build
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
    module: nn.Module = loaded.module if isinstance(loaded, Model) else loaded
    return module.eval()


def load(source: Any, as_encoder: bool = False) -> Loaded:
    if isinstance(source, Built):
        return _from_built(source)
    if not isinstance(source, str | os.PathLike):
        return _from_object(source, "model")
    name = os.fspath(source)
    if (built := build(name)) is not None:
        return _from_built(built)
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
            "predictions as --predictions."
        )
    if (path.parent / "config.json").exists():
        return AskanceError(
            f"{path} is one file of a model; askance does not open it alone, "
            f"so pass the folder {path.parent}."
        )
    if extension(path) in (".joblib", ".pkl", ".pickle"):
        return AskanceError(
            f"{path} is a pickle, which can run any code, so askance does not open it. If you "
            f"trust it, write def build(): return joblib.load({str(path)!r}) in a file model.py, "
            "and pass model.py:build."
        )
    if extension(path) in (".pt2", ".tflite", ".pb", ".gguf"):
        return AskanceError(
            f"askance does not support {extension(path)} files such as {path}. Export the model to "
            "ONNX, or pass a file.py:function that returns askance.Model(function)."
        )
    what = "a file of weights, which" if extension(path) in _WEIGHT_SUFFIXES else "a file that"
    return AskanceError(
        f"{path} is {what} askance does not open; build the PyTorch module in a function of your "
        "own, and pass file.py:function."
    )


def _from_object(source: Any, what: str) -> Loaded:
    model, processor = source if isinstance(source, tuple) and len(source) == 2 else (source, None)
    refuse_exported(module := model.module if isinstance(model, Model) else model)
    if not isinstance(module, nn.Module):
        raise AskanceError(
            f"{what} is a {type(module).__name__}; it must be an nn.Module, a Hugging Face "
            "(module, tokenizer) pair or a scikit-learn estimator. Wrap any other function that "
            "predicts as askance.Model(function, task=..., classes=...)."
        )
    module = plain_module(module)
    if isinstance(model, Model):
        model = copy.copy(model)
        model.module = module
    else:
        model = module
    return Loaded(getattr(module, "name_or_path", "") or type(module).__name__, model, processor)


def _from_built(built: Built) -> Loaded:
    loaded = _from_object(built.model, f"What {built.name} returned")
    return Loaded(built.name, loaded.model, loaded.processor, built.code)
