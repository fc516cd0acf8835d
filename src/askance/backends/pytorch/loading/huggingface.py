"""Hugging Face models for QA, generation, text and image classification, and as encoders."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from torch import nn

from askance.backends.model import Model
from askance.backends.pytorch.feeding.processors import DecoderEncoder, ImageEncoder, TextEncoder
from askance.backends.pytorch.feeding.windows import WindowEncoder
from askance.backends.pytorch.generating.prompter import Prompter
from askance.backends.pytorch.loading.adapted import Adapted
from askance.backends.pytorch.loading.encoders import features_of, has_two_towers
from askance.backends.pytorch.loading.hub import Location, loading_error, quietly
from askance.backends.pytorch.model import as_embedding, variant_of
from askance.core.inputs import Inputs
from askance.core.models import ModelSettings
from askance.errors import AskanceError, listing
from askance.modalities.catalogue import MODALITIES, modality_of

# The modality that each head takes.
_HEADS = {
    "qa": "ForQuestionAnswering",
    "text": "ForSequenceClassification",
    "image": "ForImageClassification",
}
_WRITES = re.compile("ForCausalLM|LMHeadModel|ForConditionalGeneration|WithLMHead|MarianMTModel")
_OTHER_HEADS = {
    "ForTokenClassification": "a token tagger",
    "ForMaskedLM": "a masked language model",
    "ForMultipleChoice": "a multiple-choice model",
    "ForObjectDetection|Segmentation": "a detector or segmenter",
}


def load_module(location: Location, as_encoder: bool) -> nn.Module:
    """Load in float32, from safetensors only, running none of the model's own code."""
    # Otherwise transformers asks the hub to convert a model that has no safetensors.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    name, options = location.name, _options(location)
    with _loading(location):
        config = transformers.AutoConfig.from_pretrained(name, **options)
        architectures = " ".join(config.architectures or [])
        if not as_encoder and _WRITES.search(architectures):
            loader = _generator_loader(config, name)
        elif (
            as_encoder and "WithProjection" in architectures
        ):  # AutoModel would drop the projection
            loader = getattr(transformers, architectures)
        elif as_encoder and "EncoderModel" in architectures:  # and here look for a decoder
            loader = transformers.AutoModelForTextEncoding
        else:
            head = "" if as_encoder else _HEADS[_modality(architectures, name)]
            loader = getattr(transformers, f"AutoModel{head}")
        module, report = loader.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **options
        )
    unused = ("pooler.", "decoder.") if as_encoder else ()
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise AskanceError(
            f"{name} has no weights for {listing(missing)}, so its answers would be random; "
            "use a checkpoint that was trained for the task."
        )
    assert isinstance(module, nn.Module)
    return module.eval()


def _generator_loader(config: Any, name: str) -> Any:
    if (
        config.is_encoder_decoder
        and type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
    ):
        return transformers.AutoModelForSeq2SeqLM
    if not config.is_encoder_decoder and type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForCausalLM
    raise AskanceError(
        f"{name} writes from sound or pictures, which askance does not support; log its answers, "
        "and pass those as --predictions."
    )


def adapt(
    module: Any, location: Location, processor: Any, inputs: Inputs, settings: ModelSettings
) -> Adapted:
    """Join a module to its tokenizer or image processor, loading that if it is None."""
    name, config = module.name_or_path or type(module).__name__, module.config
    classes = " ".join(base.__name__ for base in type(module).__mro__)
    if _WRITES.search(classes):
        return _adapt_generator(module, location, processor, inputs)
    modality = _modality(classes, name)
    encode: Any = None  # an array holds pixel values or token ids, ready for the model
    if modality == "qa" or not modality_of(inputs).holds_numbers:
        _check_modality(name, modality, inputs)
        processor = _load_processor(location, modality) if processor is None else processor
        if modality == "qa":
            if not processor.is_fast:
                raise AskanceError(f"{name}'s tokenizer gives no offsets; add its tokenizer.json.")
            limit = _token_limit(module, processor)
            encode = WindowEncoder(processor, limit, settings.window, settings.overlap)
            return Adapted(Model(module, task="qa", encode=encode), "its architecture")
        encode = _encoder(module, processor, modality, settings.window)
    model = Model(module, classes=[config.id2label[index] for index in sorted(config.id2label)])
    task, source = _declared_task(config)
    return Adapted(variant_of(model, task, encode), source, gives_logits=True)


def _adapt_generator(module: Any, location: Location, tokenizer: Any, inputs: Inputs) -> Adapted:
    if inputs.modality != "qa":
        raise AskanceError(
            f"{module.name_or_path or type(module).__name__} is a generative model, which takes "
            f"questions, but {inputs.source} holds {modality_of(inputs).noun}. If they are its "
            "prompts, pass --task generate to rank; in an audit, it can lend features as --encoder."
        )
    tokenizer = _load_processor(location, "text") if tokenizer is None else tokenizer
    prompter: Any = Prompter(getattr(tokenizer, "tokenizer", tokenizer), module.config)
    return Adapted(variant_of(Model(module), "generate", prompter), "its architecture")


def adapt_encoder(module: Any, location: Location, processor: Any, inputs: Inputs) -> Adapted:
    name = module.name_or_path or type(module).__name__
    modality = {"pixel_values": "image", "input_ids": "text"}.get(module.main_input_name)
    if has_two_towers(module) and inputs.modality in ("image", "text"):
        modality = inputs.modality
    if modality is None:
        raise AskanceError(f"{name} takes neither texts nor images; choose an encoder for those.")
    _check_modality(name, modality, inputs)
    processor = _load_processor(location, modality) if processor is None else processor
    with _loading(location):
        features, source = features_of(module, location, takes_images=modality == "image")
        declared = location.json("sentence_bert_config.json") if modality == "text" else None
    encode = _encoder(module, processor, modality, (declared or {}).get("max_seq_length"))
    return Adapted(as_embedding(features, encode), features_source=source)


def _declared_task(config: Any) -> tuple[str, str | None]:
    """Return the task, and what declares it. One output may be a value, or one of two classes."""
    if config.problem_type == "regression":
        return "regress", "its config"
    if config.num_labels > 1 and config.problem_type == "multi_label_classification":
        return "multilabel", "its config"
    return "classify", "its config" if config.problem_type or config.num_labels > 1 else None


def _encoder(module: Any, processor: Any, modality: str, window: int | None) -> Any:
    # A processor of two towers holds one of each.
    if modality == "image":
        return ImageEncoder(getattr(processor, "image_processor", processor))
    tokenizer, config = getattr(processor, "tokenizer", processor), _text_config(module)
    reads_last_token = isinstance(getattr(module, "score", None), nn.Linear)
    disagree = reads_last_token and tokenizer.pad_token_id != getattr(config, "pad_token_id", None)
    encoder = DecoderEncoder if disagree or tokenizer.pad_token_id is None else TextEncoder
    return encoder(tokenizer, config, _token_limit(module, tokenizer), window)


def _text_config(module: Any) -> Any:
    return getattr(module.config, "text_config", None) or module.config


def _check_modality(name: str, modality: str, inputs: Inputs) -> None:
    takes_texts = MODALITIES[modality].is_text
    if inputs.modality != modality and not (takes_texts and modality_of(inputs).is_text):
        remedy = (
            ", or name the column of texts with --text" if takes_texts and inputs.layout else ""
        )
        raise AskanceError(
            f"{name} takes {MODALITIES[modality].noun}, but {inputs.source} holds "
            f"{modality_of(inputs).noun}; choose a model for those{remedy}."
        )


def _options(location: Location) -> Any:
    return {"revision": location.revision, "trust_remote_code": False}


def _modality(architectures: str, name: str) -> str:
    for modality, head in _HEADS.items():
        if head in architectures:
            return modality
    what = next((w for sign, w in _OTHER_HEADS.items() if re.search(sign, architectures)), None)
    cause = (
        f"is {what}, which askance does not support"
        if what
        else "has no head that askance supports"
    )
    raise AskanceError(
        f"{name} {cause}. Give a model for question answering, generation, or classifying "
        "texts or images; in an audit, this one can lend its features as --encoder."
    )


def _load_processor(location: Location, modality: str) -> Any:
    if not (name := location.name):
        raise AskanceError(
            "This model was built in memory, so its tokenizer or image processor is unknown; "
            "pass model=(module, tokenizer_or_processor)."
        )
    with _loading(location):
        if modality == "image":
            from transformers.models.auto.image_processing_auto import AutoImageProcessor

            # The default backend changes when torchvision is installed, and pixels with it.
            return AutoImageProcessor.from_pretrained(name, backend="pil", **_options(location))
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **_options(location))
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder with no tokenizer gives
        raise AskanceError(f"{name} has no tokenizer; add it with tokenizer.save_pretrained.")
    return tokenizer


def _token_limit(module: Any, tokenizer: Any) -> int:
    positions = getattr(_text_config(module), "max_position_embeddings", 0)
    # RoBERTa and its kin count positions from just after their padding id.
    embeddings = getattr(module.base_model, "embeddings", None)
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    usable = positions - (0 if padding is None else padding + 1) if positions > 0 else 4096
    return int(min(tokenizer.model_max_length, usable))


@contextmanager
def _loading(location: Location) -> Iterator[None]:
    try:
        with quietly():
            yield
    except AskanceError:
        raise
    except Exception as error:  # the hub, safetensors and transformers share no base class
        raise loading_error(location, error) from error
