"""Readying a model and its inputs for `cover`, `fuzz` and `replay`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from torch import nn

from askance.arrays import Array, blocks
from askance.backends.pytorch.feeding.calling import lengths_parameter
from askance.backends.pytorch.feeding.pixels import PixelEncoder
from askance.backends.pytorch.feeding.placement import placed
from askance.backends.pytorch.feeding.tokens import TokenEncoder
from askance.backends.pytorch.identity.fingerprint import check_same_model, model_digest, running
from askance.backends.pytorch.loading.loading import anchored, load
from askance.backends.pytorch.model import Model
from askance.backends.pytorch.probing.questioning import Questioned
from askance.backends.pytorch.probing.subject import Subject
from askance.core.inputs import Inputs
from askance.coverage.observation import Observation
from askance.errors import AskanceError, check_count, choose, listing
from askance.fuzzing.molecules import parse_molecule
from askance.inputs.images import open_image
from askance.inputs.vocabulary import Vocabulary, read_token_ids

KINDS = ("image", "series", "text", "smiles", "qa")
_SUITED = {"qa": KINDS[4:], "text": KINDS[2:4], "image": KINDS[:2], "array": KINDS[:2]}
_LONGEST_TEXT = 500
_BATCH_STEPS, _BATCH_ROWS = 1 << 15, 256
# A transformer or a deep image model needs far more memory for an input than a recurrent one.
_LARGE_MODEL_ROWS = 16


@dataclass
class Testbed:
    """A model with the encoder that its inputs need."""

    model: Model
    kind: str
    description: dict[str, Any]
    batch_size: int
    abstain: bool
    remake: "partial[Testbed]"
    notes: list[str] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads the model for itself."""
        return _remade, (self.remake, self.description)

    @contextmanager
    def subject(
        self,
        like: Inputs,
        device: str | None,
        layer: str | None = None,
        state: str = "h",
        gate: str = "f",
    ) -> Iterator[Any]:
        """The model on its device, in evaluation mode, and ready to run."""
        with running(self.model), placed(self.model.module, device):
            if self.kind == "qa":
                yield Questioned(self.model, like.source, self.abstain)
            else:
                yield Subject(self.model, like, layer, state, gate)

    def fits(self, text: str) -> bool:
        return not isinstance(self.model.encode, TokenEncoder) or self.model.encode.fits(text)

    def usable(self, inputs: Inputs) -> Inputs:
        """Pictures as arrays; and molecules that the model can take whole."""
        items = inputs.items_at(np.arange(len(inputs)))
        if self.kind not in _SUITED[inputs.kind]:
            raise AskanceError(f"{inputs.source} does not hold inputs of the kind {self.kind}.")
        if inputs.kind == "image" and isinstance(encoder := self.model.encode, PixelEncoder):
            pixels = [encoder.pixels([open_image(path)]) for path in items]
            return replace(inputs, kind="array", items=np.concatenate(pixels))
        if inputs.kind == "image":
            pictures = [np.asarray(open_image(path)) for path in items]
            if self.model.encode is not None or len({picture.shape for picture in pictures}) > 1:
                raise AskanceError(
                    "A folder of images suits a Hugging Face or timm model, or a bare module if "
                    "all are of one size; save them as a .npy, in the form that the model takes."
                )
            return replace(
                inputs, kind="array", items=np.moveaxis(np.array(pictures, np.float32) / 255, -1, 1)
            )
        if self.kind == "smiles":
            good = np.array(
                [self.fits(text) and parse_molecule(text) is not None for text in items]
            )
            if not good.any():
                raise AskanceError(
                    f"{inputs.source} holds no SMILES that the model can take; check --text."
                )
            if bad := [inputs.ids[row] for row in np.flatnonzero(~good)]:
                self.notes.append(
                    f"Left out {len(bad):,} of {inputs.source} that are no molecule, too long or "
                    f"outside the vocabulary: {listing(bad)}."
                )
            return inputs.take(np.flatnonzero(good))
        return inputs

    def run_all(
        self, subject: Any, inputs: Inputs, observe: bool = True
    ) -> tuple[Array, Observation | None]:
        seen = []
        for part in blocks(len(inputs), self.batch_size):
            rows = np.arange(part.start, part.stop)
            lengths = None if inputs.lengths is None else inputs.lengths[rows]
            seen.append(subject.run(inputs.items_at(rows), lengths, observe=observe))
        if len({part.outputs.shape[1:] for part in seen}) > 1:
            raise AskanceError("The model's output changes in size; have decode pick a fixed part.")
        parts = [part.observation for part in seen if part.observation is not None]
        return np.concatenate([part.outputs for part in seen]), Observation.joined(
            parts
        ) if parts else None

    def encoder_settings(self) -> dict[str, Any]:
        if not isinstance(encoder := self.model.encode, TokenEncoder):
            return {"are_pixels": isinstance(encoder, PixelEncoder), "unanswerable": self.abstain}
        padding = "left" if encoder.pads_left else "right"
        return {"vocabulary": encoder.vocabulary.ids, "steps": encoder.steps, "padding": padding}


def make_testbed(
    given: Any,
    inputs: Inputs,
    *,
    kind: str | None,
    task: str | None,
    vocabulary: Any = None,
    steps: int | None = None,
    earlier_steps: int = 0,
    padding: str | None = None,
    batch_size: int | None = None,
    are_pixels: bool = False,
) -> Testbed:
    """`are_pixels` says that an array holds what a folder of images became in an earlier run."""
    remake = partial(make_testbed, **locals() | {"given": anchored(given)})
    check_count("--steps", steps)
    check_count("--batch-size", batch_size)
    loaded = load(given)
    model = loaded.adapted(
        replace(inputs, kind="image") if are_pixels else inputs, None, None, False
    )
    ids = None if vocabulary is None else read_token_ids(vocabulary)
    kind = _guess_kind(inputs, ids) if kind is None else choose("--kind", kind, KINDS)
    encode, longest = model.encode, 1
    if hasattr(encode, "normalisation") or hasattr(encode, "count_tokens"):
        batch_size = batch_size or _LARGE_MODEL_ROWS
    if hasattr(encode, "normalisation"):
        encode = PixelEncoder(encode)
    elif inputs.kind == "text" and encode is None:
        if ids is None:
            raise AskanceError(
                "This model takes token ids; pass --vocabulary, or give it an encode."
            )
        encode = _token_encoder(model.module, inputs, ids, kind == "smiles", steps, padding)
        if (
            encode.pads_left
            and earlier_steps
            and not (steps or getattr(model.module, "input_steps", None))
        ):
            encode = replace(encode, steps=earlier_steps)  # or every word would change its step
        longest = encode.steps
    elif isinstance(inputs.items, np.ndarray) and inputs.items.ndim > 1:
        longest = inputs.items.shape[1]
    task = (
        model.task
        if task is None or "qa" in (kind, model.task)
        else choose("--task", task, ("classify", "regress"))
    )
    description = {"name": loaded.name, "sha256": model_digest(model, loaded.code), "task": task}
    return Testbed(
        Model(model.module, task=task, encode=encode, decode=model.decode, classes=model.classes),
        kind,
        description,
        batch_size or int(np.clip(_BATCH_STEPS // longest, 8, _BATCH_ROWS)),
        inputs.declares_unanswerable,
        remake,
        list(inputs.notes),
    )


def _remade(remake: "partial[Testbed]", description: dict[str, Any]) -> Testbed:
    bed = remake()
    if isinstance(remake.keywords["given"], str):
        check_same_model(description["name"], bed.description["sha256"], description["sha256"])
    return bed


def _guess_kind(inputs: Inputs, ids: dict[str, int] | None) -> str:
    if inputs.kind == "qa":
        return "qa"
    if inputs.kind == "text":
        letters = ids and all(len(token) == 1 or token[0] in "<[" for token in ids)
        return "smiles" if letters else "text"
    values = inputs.items
    if isinstance(values, np.ndarray) and values.dtype != np.uint8:
        return "image" if values.min() >= 0 and values.max() <= 1 else "series"
    return "image"


def _token_encoder(
    module: nn.Module,
    inputs: Inputs,
    ids: dict[str, int],
    by_character: bool,
    steps: int | None,
    padding: str | None,
) -> TokenEncoder:
    tables = [layer for layer in module.modules() if isinstance(layer, nn.Embedding)]
    if tables:  # a word index often lists more words than the model was given
        ids = {token: number for token, number in ids.items() if number < tables[0].num_embeddings}
    vocabulary = Vocabulary(ids, by_character)
    counts = [len(vocabulary.tokens(text)) for text in inputs.items_at(np.arange(len(inputs)))]
    if not any(counts):
        raise AskanceError(f"No word of {inputs.source} is in the vocabulary; check --vocabulary.")
    # Room for a mutant to be longer than any original.
    steps = (
        steps
        or getattr(module, "input_steps", None)
        or min(max(counts) * 5 // 4 + 1, _LONGEST_TEXT)
    )
    usual = "right" if lengths_parameter(module.forward) else "left"
    return TokenEncoder(
        vocabulary, steps, choose("--padding", padding or usual, ("left", "right")) == "left"
    )
