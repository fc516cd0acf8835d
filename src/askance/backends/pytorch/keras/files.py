"""The configuration and weights in a Keras `.h5` or `.keras` file."""

import io
import json
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, require_extra
from askance.inputs.files import check_expansion

# Where a `.keras` file keeps a layer's weights, in the order that an `.h5` file lists them.
_WEIGHT_GROUPS = ("", "cell/", "layer/", "forward_layer/cell/", "backward_layer/cell/")


@dataclass(frozen=True)
class KerasFile:
    config: dict[str, Any]
    layers: list[dict[str, Any]]
    weights: dict[str, list[Array]]  # by layer name
    version: tuple[int, ...]
    loss: str


def read_keras_file(path: Path) -> KerasFile:
    h5py = require_extra("h5py", "keras", "Reading Keras files")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_expansion(path, sum(member.file_size for member in archive.infolist()))
                config, metadata = (
                    json.loads(archive.read(f"{n}.json")) for n in ("config", "metadata")
                )
                with h5py.File(io.BytesIO(archive.read("model.weights.h5"))) as file:
                    weights = _weights_by_class(file, _layers(config))
            version, training = metadata["keras_version"], config.get("compile_config")
        else:
            with h5py.File(path) as file:
                config, version = (
                    json.loads(file.attrs["model_config"]),
                    file.attrs["keras_version"],
                )
                training = json.loads(file.attrs.get("training_config", "null"))
                weights = {
                    name: [_weights(group[key]) for key in group.attrs["weight_names"]]
                    for name, group in file["model_weights"].items()
                    if "weight_names" in group.attrs
                }
        numbers = tuple(map(int, re.findall(r"\d+", str(version))))
        return KerasFile(
            config, _layers(config), weights, numbers, str((training or {}).get("loss"))
        )
    except AskanceError:
        raise
    except (OSError, KeyError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise AskanceError(
            f"{path} is not a whole Keras model ({error}); write it with model.save, "
            "since save_weights leaves out the layers."
        ) from error


def _weights(stored: Any) -> Array:
    """Read one array as float32. HDF5 has no bfloat16, so Keras stores its bytes."""
    values = np.asarray(stored[()])
    if values.dtype.kind == "V" and values.dtype.itemsize == 2:
        return np.asarray(values.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32)


def _layers(config: dict[str, Any]) -> list[dict[str, Any]]:
    inner = config["config"]
    return list(inner if isinstance(inner, list) else inner["layers"])


def _weights_by_class(file: Any, layers: list[dict[str, Any]]) -> dict[str, Any]:
    """Read a `.keras` file's weights, which go by a layer's class and number, not by its name."""
    arrays: dict[str, Any] = {}

    def note(key: str, item: Any) -> None:
        # Keras 2 has another name for the top group, and on Windows another separator.
        key = key.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers")
        if hasattr(item, "shape") and key.startswith("layers/"):
            arrays[key] = _weights(item)

    file.visititems(note)
    weights, seen = {}, Counter[str]()
    for layer in layers:
        class_name = re.sub(
            r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", layer["class_name"]
        ).lower()
        group = f"layers/{class_name}" + (f"_{seen[class_name]}" if seen[class_name] else "")
        seen[class_name] += 1
        keys = (f"{group}/{part}vars/{n}" for part in _WEIGHT_GROUPS for n in range(4))
        weights[layer["config"]["name"]] = [arrays[key] for key in keys if key in arrays]
    return weights
