"""Pretrained models as feature extractors, each pooled to one vector as its makers pool it."""

import re
from collections.abc import Callable, Mapping
from typing import Any, cast

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from askance.backends.pytorch.loading.hub import Location
from askance.errors import AskanceError


class Features(nn.Module):
    """Pools a Hugging Face base model's last hidden state. Its own pooler may be untrained."""

    def __init__(self, base: nn.Module) -> None:
        super().__init__()
        self.base = base

    def forward(self, **inputs: Any) -> Tensor:
        hidden: Tensor = self.base(**inputs).last_hidden_state
        if hidden.ndim == 4:
            return hidden.mean((2, 3))
        if "attention_mask" not in inputs:  # a vision transformer: its class token and its patches
            return torch.cat([hidden[:, 0], hidden[:, 1:].mean(1)], dim=1)
        return _mean(hidden, inputs["attention_mask"][..., None])


class UnmaskedFeatures(Features):
    """For ViT-MAE, which otherwise hides three quarters of the patches at random."""

    def forward(self, **inputs: Any) -> Tensor:
        embeddings: Any = self.base.embeddings
        config, pixels = embeddings.config, inputs["pixel_values"]
        in_order = torch.arange(embeddings.patch_embeddings.num_patches, device=pixels.device)
        ratio, config.mask_ratio = config.mask_ratio, 0.0
        try:
            return super().forward(**inputs, noise=in_order.float().expand(len(pixels), -1))
        finally:
            config.mask_ratio = ratio


class TowerFeatures(Features):
    """For CLIP and its kin: one tower's embedding, through `method` of the model."""

    def __init__(self, base: nn.Module, method: str) -> None:
        super().__init__(base)
        self._method = method

    def extra_repr(self) -> str:
        return self._method

    def forward(self, **inputs: Any) -> Tensor:
        output = getattr(self.base, self._method)(**inputs)
        if isinstance(output, Tensor):
            return output
        keys = ("image_embeds", "text_embeds", "pooler_output")
        return next(cast(Tensor, output[key]) for key in keys if key in output)


class SentenceFeatures(Features):
    """For sentence-transformers: the `poolings` side by side, and then the layers `after`."""

    def __init__(self, base: nn.Module, poolings: list[str], after: list[nn.Module]) -> None:
        super().__init__(base)
        self.poolings, self.after = poolings, nn.Sequential(*after)

    def extra_repr(self) -> str:
        return ", ".join(self.poolings)

    def forward(self, **inputs: Any) -> Tensor:
        hidden, mask = self.base(**inputs).last_hidden_state, inputs["attention_mask"][..., None]
        pooled = torch.cat([_POOLINGS[name](hidden, mask) for name in self.poolings], dim=1)
        return cast(Tensor, self.after(pooled))


class UnitLength(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.normalize(features, dim=1)


def _mean(hidden: Tensor, mask: Tensor) -> Tensor:
    return (hidden * mask).sum(1) / mask.sum(1).clamp(min=1)


# By their names in sentence-transformers, in the order that it joins them.
_POOLINGS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cls": lambda hidden, mask: hidden[:, 0],
    "max": lambda hidden, mask: hidden.masked_fill(mask == 0, -torch.inf).amax(1),
    "mean": _mean,
    "mean_sqrt_len": lambda hidden, mask: _mean(hidden, mask) * mask.sum(1).sqrt(),
    "weightedmean": lambda hidden, mask: _mean(hidden, mask * mask.cumsum(1)),
    "lasttoken": lambda hidden, mask: hidden[range(len(hidden)), mask.sum((1, 2)) - 1],
}


def features_of(module: Any, location: Location, takes_images: bool) -> tuple[Features, str]:
    """Return a model's features, and in words how they are made."""
    method = "get_image_features" if takes_images else "get_text_features"
    if has_two_towers(module):
        return TowerFeatures(module, method), "its own embedding"
    if re.match("(clip|siglip2?)_(vision|text)", module.config.model_type):
        return TowerFeatures(module, "forward"), "its own embedding"
    base = module.get_encoder() if module.config.is_encoder_decoder else module.base_model
    if module.config.model_type == "vit_mae":
        return UnmaskedFeatures(base), "the class token and the mean of all patches"
    if takes_images:
        return Features(base), "its last hidden state, pooled"
    if (steps := location.json("modules.json")) is None:
        return Features(base), "the mean of the tokens"
    features = _sentence_features(base, location, steps)
    return features, f"{' and '.join(features.poolings)} pooling, as its modules.json declares"


def has_two_towers(module: Any) -> bool:
    return hasattr(module, "get_image_features") and hasattr(module, "get_text_features")


def _sentence_features(base: nn.Module, location: Location, steps: Any) -> SentenceFeatures:
    poolings, after = ["mean"], list[nn.Module]()
    for step in steps:
        name = step["type"].rpartition(".")[2]
        if name == "Pooling":
            poolings = _declared_poolings(location.json(f"{step['path']}/config.json") or {})
        elif name == "Normalize":
            after.append(UnitLength())
        elif name == "Dense" and (weights := location.file(f"{step['path']}/model.safetensors")):
            after += _dense(location.json(f"{step['path']}/config.json"), load_file(weights))
        elif name != "Transformer":
            raise AskanceError(
                f"{location.name} has a {name} module that askance cannot load; save the model's "
                "embeddings as a .npy, and pass that as --features."
            )
    return SentenceFeatures(base, poolings, after)


def _declared_poolings(config: Mapping[str, Any]) -> list[str]:
    """Read `pooling_mode`, or the older flags such as `pooling_mode_cls_token`."""
    modes = config.get("pooling_mode") or []
    named = [modes] if isinstance(modes, str) else [*modes]
    named += [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True]
    plain = [re.sub("_tokens?$", "", name) for name in named]
    found = [
        name for name in (plain if modes else _POOLINGS) if name in plain and name in _POOLINGS
    ]
    return found or ["mean"]


def _dense(config: Mapping[str, Any], weights: Mapping[str, Tensor]) -> list[nn.Module]:
    linear = nn.Linear(config["in_features"], config["out_features"], "linear.bias" in weights)
    linear.load_state_dict({key.removeprefix("linear."): w for key, w in weights.items()})
    return [linear, getattr(nn, config["activation_function"].rpartition(".")[2])()]
