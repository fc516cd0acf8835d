"""Hugging Face models for QA, for text and image classification, and as encoders."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from torch import nn
from transformers.utils import logging

from askance.backends.pytorch.feeding.windows import WindowEncoder, token_counts
from askance.backends.pytorch.loading.encoders import Features
from askance.backends.pytorch.model import Model, as_embedding
from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.modalities.catalogue import MODALITIES, modality_of

# The modality that each head takes.
_HEADS = {
    "qa": "ForQuestionAnswering",
    "text": "ForSequenceClassification",
    "image": "ForImageClassification",
}


class TextEncoder:
    def __init__(self, tokenizer: Any, limit: int, window: int | None) -> None:
        self.tokenizer = tokenizer
        self.window = min(window or limit, limit)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [min(count, self.window) for count in token_counts(self.tokenizer, texts)]

    def __call__(self, texts: Sequence[str]) -> Any:
        return self.tokenizer(
            list(texts),
            truncation=True,
            max_length=self.window,
            padding=True,
            padding_side="right",
            return_tensors="pt",
        )


class ImageEncoder:
    def __init__(self, processor: Any) -> None:
        self.processor = processor
        normalises = getattr(processor, "do_normalize", False)
        self.normalisation = (processor.image_mean, processor.image_std) if normalises else (0, 1)

    def __call__(self, images: Sequence[Any]) -> Any:
        return self.processor(images=list(images), return_tensors="pt")


def load_module(name: str, as_encoder: bool) -> nn.Module:
    """Load in float32, from safetensors only, running none of the model's own code."""
    # Otherwise transformers asks the hub to convert a model that has no safetensors.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        head = "" if as_encoder else _HEADS[_modality(" ".join(config.architectures or []), name)]
        module, report = getattr(transformers, f"AutoModel{head}").from_pretrained(
            name,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    unused = ("pooler.",) if as_encoder else ()
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise AskanceError(
            f"{name} has no weights for {listing(missing)}, so its answers would be random; "
            "use a checkpoint that was trained for the task."
        )
    assert isinstance(module, nn.Module)
    return module.eval()


def adapt(
    module: Any, processor: Any, inputs: Inputs, window: int | None, overlap: int | None
) -> Model:
    """Join a module to its tokenizer or image processor, loading that if it is None."""
    name = module.name_or_path or type(module).__name__
    modality = _modality(" ".join(base.__name__ for base in type(module).__mro__), name)
    names = [module.config.id2label[index] for index in sorted(module.config.id2label)]
    if modality_of(inputs).holds_numbers and modality != "qa":
        return Model(module, classes=names)  # pixel values or token ids, ready for the model
    processor = _fitting_processor(module, processor, modality, inputs)
    if modality == "image":
        return Model(module, encode=ImageEncoder(processor), classes=names)
    limit = _token_limit(module, processor)
    if modality == "qa":
        if not processor.is_fast:
            raise AskanceError(f"{name}'s tokenizer gives no offsets; add its tokenizer.json.")
        return Model(module, task="qa", encode=WindowEncoder(processor, limit, window, overlap))
    task = "regress" if module.config.problem_type == "regression" else "classify"
    return Model(module, task=task, encode=TextEncoder(processor, limit, window), classes=names)


def adapt_encoder(module: Any, processor: Any, inputs: Inputs) -> Model:
    modality = "image" if module.main_input_name == "pixel_values" else "text"
    processor = _fitting_processor(module, processor, modality, inputs)
    features = Features(module.base_model)
    if modality == "image":
        return as_embedding(features, ImageEncoder(processor))
    encoder = TextEncoder(processor, _token_limit(module, processor), None)
    return as_embedding(features, encoder)


def _fitting_processor(module: Any, processor: Any, modality: str, inputs: Inputs) -> Any:
    if inputs.modality != modality:
        raise AskanceError(
            f"{module.name_or_path or type(module).__name__} takes {MODALITIES[modality].noun}, "
            f"but {inputs.source} holds {modality_of(inputs).noun}; choose a model for those."
        )
    return _load_processor(module.name_or_path, modality) if processor is None else processor


def _modality(architectures: str, name: str) -> str:
    for modality, head in _HEADS.items():
        if head in architectures:
            return modality
    raise AskanceError(
        f"{name} is not a model for question answering, text classification or image "
        "classification; use one that is, or wrap it in askance.Model."
    )


def _load_processor(name: str, modality: str) -> Any:
    if not name:
        raise AskanceError(
            "This model was built in memory, so its tokenizer or image processor is unknown; "
            "pass model=(module, tokenizer_or_processor)."
        )
    with _loading(name):
        if modality == "image":
            from transformers.models.auto.image_processing_auto import AutoImageProcessor

            # The default backend changes when torchvision is installed, and pixels with it.
            return AutoImageProcessor.from_pretrained(name, backend="pil", trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder with no tokenizer gives
        raise AskanceError(f"{name} has no tokenizer; add it with tokenizer.save_pretrained.")
    return tokenizer


def _token_limit(module: Any, tokenizer: Any) -> int:
    positions = getattr(module.config, "max_position_embeddings", 0)
    # RoBERTa and its kin count positions from just after their padding id.
    embeddings = getattr(module.base_model, "embeddings", None)
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    usable = positions - (0 if padding is None else padding + 1) if positions > 0 else 4096
    return int(min(tokenizer.model_max_length, usable))


@contextmanager
def _loading(name: str) -> Iterator[None]:
    had_bars, verbosity = logging.is_progress_bar_enabled(), logging.get_verbosity()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    except AskanceError:
        raise
    except Exception as error:  # the hub, safetensors and transformers share no base class
        cause = str(error).strip().splitlines()[0] if str(error).strip() else repr(error)
        raise AskanceError(
            f"The model {name} cannot be loaded: {cause}\nGive a Hugging Face name or folder with "
            "safetensors weights and no code of its own, or load it yourself in file.py:function."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
