"""A whole Keras model, sequential or functional, with one input and one output."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from askance.backends.pytorch.keras.files import KerasFile, read_keras_file
from askance.backends.pytorch.keras.layers import Rule, build_layer
from askance.errors import AskanceError

_CLASS_LOSSES = "hinge|crossentropy|focal|kld|kl_?div|^[bc]ce$"
_VALUE_LOSSES = "mse|mae|mape|msle|squared|absolute|huber|log_?cosh|poisson|cosine"


class KerasModel(nn.Module):
    """Its submodules bear the Keras layers' names."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        file = read_keras_file(path)
        self._steps: list[tuple[str, list[str], Rule]] = []
        self.input_steps: int | None = None
        is_sequential, before = file.config["class_name"] == "Sequential", ""
        for layer in file.layers:
            class_name, config = layer["class_name"], layer["config"]
            name, nodes = config["name"], layer.get("inbound_nodes", [])
            try:
                if len(nodes) > 1 or (class_name == "InputLayer" and before):
                    raise AskanceError("a second input or a second use of one layer")
                module, rule = build_layer(layer, file.weights.get(name, []), file.version)
            except (AskanceError, KeyError, IndexError, ValueError) as error:
                what = error if isinstance(error, AskanceError) else "its weights or settings"
                raise AskanceError(
                    f"{path} has a {class_name} layer, {name}, and askance cannot load {what}; "
                    "rebuild the model in PyTorch, and pass it as file.py:function."
                ) from error
            self._modules[name.replace(".", "_")] = module
            self._steps.append(
                (name, [before] if is_sequential else list(_names(nodes)) or [""], rule)
            )
            shape = config.get("batch_input_shape") or config.get("batch_shape") or [None, None]
            self.input_steps, before = self.input_steps or shape[1], name
        outputs = (
            [before] if is_sequential else list(_names(file.config["config"]["output_layers"]))
        )
        if len(outputs) != 1:
            raise AskanceError(
                f"{path} has {len(outputs)} outputs; save a model with the one to test."
            )
        self._output = outputs[0]
        self.task, self.task_source, self.gives_logits = _declared(file)

    def forward(self, inputs: Tensor) -> Tensor:
        values: dict[str, tuple[Tensor, Tensor | None]] = {"": (inputs, None)}
        for name, sources, rule in self._steps:
            tensors, masks = zip(*(values[source] for source in sources), strict=True)
            if any(mask is not masks[0] for mask in masks):  # Keras versions differ on this
                raise AskanceError(
                    f"The Keras layer {name} merges inputs with different masks, which is not "
                    "supported; rebuild the model in PyTorch, and pass it as file.py:function."
                )
            values[name] = rule(self._modules[name.replace(".", "_")], list(tensors), masks[0])
        return values[self._output][0]


def _declared(file: KerasFile) -> tuple[str, str | None, bool]:
    """Return a model's task, what declares that, and whether its outputs are logits."""
    last, loss = file.layers[-1]["config"], file.loss.lower()
    activation, units = last.get("activation"), last.get("units", 0)
    gives_logits = activation == "linear"
    if activation in ("sigmoid", "linear") and units > 1 and "binary" in loss:
        return "multilabel", "its loss", gives_logits
    if re.search(_CLASS_LOSSES, loss):
        return "classify", "its loss", gives_logits
    if re.search(_VALUE_LOSSES, loss):
        return "regress", "its loss", False
    if gives_logits and units == 1 and loss == "none":
        return "regress", None, False
    return "classify", "its last layer" if activation == "softmax" else None, gives_logits


def _names(node: Any) -> Iterator[str]:
    """Find the layers that a node of the graph refers to, as [name, call, tensor] at any depth."""
    if isinstance(node, dict):
        for key in ("args", "config", "keras_history"):
            yield from _names(node.get(key))
        yield from _names(node.get("kwargs", {}).get("initial_state"))
    elif isinstance(node, list):
        if len(node) >= 3 and isinstance(node[0], str):
            yield node[0]
        else:
            for part in node:
                yield from _names(part)
