"""Choosing the encoder through which mutants reach a module."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from torch import nn

from askance.backends.model import Model
from askance.backends.pytorch.feeding.calling import lengths_parameter
from askance.backends.pytorch.feeding.pixels import PixelEncoder
from askance.backends.pytorch.feeding.tokens import TokenEncoder
from askance.backends.subjects import Feeding, FeedingRequest, Tokenising
from askance.core.inputs import Inputs
from askance.errors import AskanceError, choose
from askance.inputs.vocabulary import Vocabulary
from askance.modalities.domains.domain import Intake

_LONGEST_TEXT = 500
_BATCH_STEPS, _BATCH_ROWS = 1 << 15, 256
# A transformer or a deep image model needs far more memory for an input than a recurrent one.
_LARGE_MODEL_ROWS = 16


def settle_feeding(model: Model, inputs: Inputs, request: FeedingRequest) -> Feeding:
    as_pixels = hasattr(model.encode, "normalisation")
    if as_pixels or hasattr(model.encode, "count_tokens"):
        return Feeding(request.batch_size or _LARGE_MODEL_ROWS, as_pixels=as_pixels)
    tokenising, steps = None, 1
    if request.token_unit is not None and model.encode is None:
        tokenising = _tokenising(model.module, inputs, request)
        steps = tokenising.steps
    elif isinstance(inputs.items, np.ndarray) and inputs.items.ndim > 1:
        steps = inputs.items.shape[1]
    usual_rows = int(np.clip(_BATCH_STEPS // steps, 8, _BATCH_ROWS))
    return Feeding(request.batch_size or usual_rows, tokenising)


def encoder_for(model: Model, feeding: Feeding) -> Callable[[Any], Any] | None:
    if feeding.as_pixels:
        return PixelEncoder(model.encode)
    if (tokenising := feeding.tokenising) is not None:
        return TokenEncoder(tokenising.vocabulary, tokenising.steps, tokenising.pads_left)
    return model.encode


def intake_of(module: nn.Module, encode: Callable[[Any], Any] | None) -> Intake:
    intake = Intake(has_encoder=encode is not None, looks_up_ids=bool(_embeddings(module)))
    if isinstance(encode, TokenEncoder):
        return replace(intake, fits=encode.fits, tokens=encode.tokens)
    return replace(intake, pixels=encode.pixels) if isinstance(encode, PixelEncoder) else intake


def _tokenising(module: nn.Module, inputs: Inputs, request: FeedingRequest) -> Tokenising:
    if (ids := request.token_ids) is None:
        raise AskanceError("This model takes token ids; pass --vocabulary, or give it an encode.")
    if tables := _embeddings(module):  # a word index often lists more words than the model has
        ids = {token: number for token, number in ids.items() if number < tables[0].num_embeddings}
    vocabulary = Vocabulary(ids, by_character=request.token_unit == "character")
    longest = max(len(vocabulary.tokens(text)) for text in inputs.all_items())
    if not longest:
        raise AskanceError(f"No word of {inputs.source} is in the vocabulary; check --vocabulary.")
    usual_side = "right" if lengths_parameter(module.forward) else "left"
    pads_left = choose("--padding", request.padding or usual_side, ("left", "right")) == "left"
    steps = request.steps or getattr(module, "input_steps", None)
    if not steps and pads_left:
        steps = request.earlier_steps  # or every word would change its step
    # By default there is room for a mutant to be longer than any original.
    return Tokenising(vocabulary, steps or min(longest * 5 // 4 + 1, _LONGEST_TEXT), pads_left)


def _embeddings(module: nn.Module) -> list[nn.Embedding]:
    return [layer for layer in module.modules() if isinstance(layer, nn.Embedding)]
