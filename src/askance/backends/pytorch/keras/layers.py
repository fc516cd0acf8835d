"""Each supported Keras layer: a module for its weights, and a rule for its values and mask."""

import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from askance.arrays import Array
from askance.backends.pytorch.keras.activations import Activation, Version
from askance.backends.pytorch.keras.recurrent import KINDS, KerasRecurrent
from askance.errors import AskanceError

Config = dict[str, Any]
# Takes the layer's module, its inputs and their mask; returns its output and the mask for that.
Rule = Callable[[Any, list[Tensor], Tensor | None], tuple[Tensor, Tensor | None]]

_IDLE_WHEN_EVALUATING = (
    "InputLayer",
    "Dropout",
    "SpatialDropout1D",
    "GaussianNoise",
    "GaussianDropout",
)
# From this version on, recurrent and time-distributed layers do not hand their mask on.
_MASKS_STOP = (3, 16)
_MERGES: dict[str, Callable[[list[Tensor]], Tensor]] = {
    "concat": partial(torch.cat, dim=-1),
    "sum": partial(reduce, torch.add),
    "mul": partial(reduce, torch.mul),
    "ave": lambda parts: torch.stack(parts).mean(0),
}
_MERGE_LAYERS = {"Concatenate": "concat", "Add": "sum", "Multiply": "mul", "Average": "ave"}


def build_layer(
    layer: Config, weights: Sequence[Array], version: Version
) -> tuple[nn.Module, Rule]:
    """Build one layer. An error names only what is unsupported, and the loader words the rest."""
    class_name, config = layer["class_name"], layer["config"]
    if config.get("quantization_config") or re.search("_from_|Quantiz", str(config.get("dtype"))):
        raise AskanceError("quantized weights (pass the model as it was before quantize)")
    if class_name in KINDS or class_name == "Bidirectional":
        return _recurrent(layer, weights, version)
    if class_name == "TimeDistributed" and config["layer"]["class_name"] in ("Dense", "Dropout"):
        inner, rule = build_layer(config["layer"], weights, version)
        return inner, lambda m, x, mask: rule(m, x, mask if version < _MASKS_STOP else None)
    _require(config, data_format=("channels_last",), keepdims=(False,), groups=(1,))
    if class_name in ("Dense", "Conv1D"):
        return _weighted(class_name, config, weights, version)
    if class_name == "Embedding":
        table = nn.Embedding.from_pretrained(torch.tensor(weights[0]))
        masks = config.get("mask_zero")
        return table, lambda m, x, _: (m(x[0].long()), x[0] != 0 if masks else None)
    if class_name in ("BatchNormalization", "LayerNormalization"):
        return _Normalisation(config, weights), _keeping_mask
    if class_name in ("Activation", "ReLU", "Softmax"):
        _require(config, max_value=(), negative_slope=(0,), threshold=(0,), axis=(-1,))
        return Activation(config.get("activation", class_name.lower()), version), _keeping_mask
    return nn.Identity(), _unweighted(class_name, config)


def _keeping_mask(module: Any, inputs: list[Tensor], mask: Tensor | None) -> tuple[Tensor, Any]:
    return module(inputs[0]), mask


def _require(config: Config, **allowed: tuple[object, ...]) -> None:
    for name, values in allowed.items():
        if config.get(name) is not None and config[name] not in values:
            raise AskanceError(f"{name}={config[name]}")


def _unweighted(class_name: str, config: Config) -> Rule:
    if class_name in _IDLE_WHEN_EVALUATING:
        return _keeping_mask
    if class_name in _MERGE_LAYERS:
        _require(config, axis=(-1,))
        return lambda m, x, mask: (m(_MERGES[_MERGE_LAYERS[class_name]](x)), mask)
    if class_name == "Masking":

        def masking(module: Any, inputs: list[Tensor], _: Any) -> tuple[Tensor, Tensor]:
            mask = (inputs[0] != config["mask_value"]).any(-1)
            return module(inputs[0] * mask[..., None]), mask

        return masking
    if class_name == "MaxPooling1D":
        _require(config, padding=("valid",))

    def mean(x: Tensor, mask: Tensor | None) -> Tensor:
        return x.mean(1) if mask is None else (x * mask[..., None]).sum(1) / mask.sum(1, True)

    functions: dict[str, Callable[[Tensor, Tensor | None], Tensor]] = {
        "Flatten": lambda x, _: x.flatten(1),
        "Reshape": lambda x, _: x.reshape(len(x), *config["target_shape"]),
        "RepeatVector": lambda x, _: x[:, None].expand(-1, config["n"], -1),
        "GlobalAveragePooling1D": mean,
        "GlobalMaxPooling1D": lambda x, _: x.amax(1),
        "MaxPooling1D": lambda x, _: (
            functional.max_pool1d(x.mT, config["pool_size"], config["strides"]).mT
        ),
    }
    if class_name not in functions:
        raise AskanceError("that kind of layer")
    return lambda module, x, mask: (module(functions[class_name](x[0], mask)), None)


def _weighted(
    class_name: str, config: Config, weights: Sequence[Array], version: Version
) -> tuple[nn.Module, Rule]:
    kernel, has_bias = torch.tensor(weights[0].T).contiguous(), len(weights) > 1
    layer: nn.Module = nn.Linear(kernel.shape[1], len(kernel), has_bias, device="meta")
    if class_name == "Conv1D":
        (stride,), (dilation,), size = config["strides"], config["dilation_rate"], kernel.shape[2]
        layer = nn.Conv1d(
            kernel.shape[1], len(kernel), size, stride, 0, dilation, 1, has_bias, device="meta"
        )
    state = {"weight": kernel, **({"bias": torch.tensor(weights[1])} if has_bias else {})}
    layer.load_state_dict(state, assign=True)
    module = nn.Sequential(layer, Activation(config["activation"], version))
    if class_name == "Dense":
        return module, _keeping_mask

    def convolve(module: Any, inputs: list[Tensor], _: Any) -> tuple[Tensor, None]:
        reach, steps = dilation * (size - 1), inputs[0].shape[1]
        short = max(reach - (steps - 1) % stride, 0)
        sides = {"valid": (0, 0), "causal": (reach, 0), "same": (short // 2, short - short // 2)}
        return module[1](module[0](functional.pad(inputs[0].mT, sides[config["padding"]])).mT), None

    return module, convolve


class _Normalisation(nn.Module):
    def __init__(self, config: Config, weights: Sequence[Array]) -> None:
        super().__init__()
        _require(config, rms_scaling=(False,))
        self.epsilon, self.axis = float(config["epsilon"]), config["axis"]
        learned = {"scale": config["scale"], "shift": config["center"]}
        names = [*(name for name in learned if learned[name]), "mean", "variance"]
        self.values = nn.ParameterDict(dict(zip(names, map(torch.tensor, weights), strict=False)))

    def forward(self, inputs: Tensor) -> Tensor:
        if self.axis not in (-1, [-1], inputs.ndim - 1, [inputs.ndim - 1]):
            raise AskanceError(f"Keras normalisation over axis {self.axis} is not supported.")
        weights: Any = dict(self.values)
        mean = weights.get("mean", inputs.mean(-1, True))
        variance = weights.get("variance", inputs.var(-1, correction=0, keepdim=True))
        normal = (inputs - mean) / (variance + self.epsilon).sqrt()
        result: Tensor = normal * weights.get("scale", 1) + weights.get("shift", 0)
        return result


def _recurrent(layer: Config, weights: Sequence[Array], version: Version) -> tuple[nn.Module, Rule]:
    layers, merge = [layer], layer["config"].get("merge_mode", "concat")
    if layer["class_name"] == "Bidirectional":
        forward = layer["config"]["layer"]
        mirrored = {**forward, "config": {**forward["config"], "go_backwards": True}}
        layers = [forward, layer["config"].get("backward_layer") or mirrored]
    for direction in layers:
        if direction["class_name"] not in KINDS or merge not in _MERGES:
            raise AskanceError(f"{direction['class_name']} with merge_mode={merge}")
        _require(direction["config"], stateful=(False,), return_state=(False,), time_major=(False,))
    config = layers[0]["config"]

    def run(
        module: KerasRecurrent, inputs: list[Tensor], mask: Tensor | None
    ) -> tuple[Tensor, Any]:
        if len(inputs) > 1:
            raise AskanceError(
                f"The Keras layer {config['name']} is given an initial state, "
                "which is not supported."
            )
        parts = module(inputs[0], mask)
        if not config["return_sequences"]:
            last = [
                s[:, 0 if back else -1] for s, back in zip(parts, module.backwards, strict=True)
            ]
            return _MERGES[merge](last), None
        if mask is not None and (module.bidirectional or config.get("zero_output_for_mask")):
            parts = [states * mask[..., None] for states in parts]
        merged = _MERGES[merge](parts).flip([1] if module.backwards[0] else [])
        return merged, mask if version < _MASKS_STOP else None

    return KerasRecurrent(layers, weights, version), run
