"""Image models from timm, by their full hub names, such as `timm/vgg16.tv_in1k`."""

from collections.abc import Sequence
from typing import Any

import torch

from askance.backends.model import Model
from askance.backends.pytorch.loading.hub import Location, loading_error
from askance.backends.pytorch.model import as_embedding
from askance.errors import AskanceError


class TimmEncoder:
    def __init__(self, transform: Any, normalisation: tuple[Any, Any]) -> None:
        self.transform, self.normalisation = transform, normalisation

    def __call__(self, images: Sequence[Any]) -> torch.Tensor:
        return torch.stack([self.transform(image) for image in images])


def load_timm(name: str, as_encoder: bool) -> Model:
    location = Location.of(name)
    try:
        import timm
        from huggingface_hub import hf_hub_download
    except (ImportError, RuntimeError) as error:  # a torchvision of another build raises the latter
        raise AskanceError(
            f"{name} needs timm, with a torchvision that matches torch ({error}); "
            "in askance's folder, run: pip install '.[timm]'"
        ) from error
    try:
        # Without this file, timm would unpickle the weights.
        hf_hub_download(location.name, "model.safetensors", revision=location.revision)
        options: Any = {"num_classes": 0} if as_encoder else {}
        module = timm.create_model(f"hf-hub:{name}", pretrained=True, **options).eval()
    except Exception as error:  # the hub, safetensors and timm share no base class
        raise loading_error(location, error) from error
    data: Any = timm.data
    config = data.resolve_model_data_config(module)
    encode = TimmEncoder(data.create_transform(**config), (config["mean"], config["std"]))
    return as_embedding(module, encode) if as_encoder else Model(module, encode=encode)
