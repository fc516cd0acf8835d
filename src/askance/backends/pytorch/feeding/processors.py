"""Hugging Face tokenizers and image processors, as the `encode` of a model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any

import torch
from PIL import Image
from torch.nn.utils.rnn import pad_sequence

from askance.arrays import Array
from askance.backends.pytorch.feeding.windows import count_longer, token_counts
from askance.errors import AskanceError

Texts = Sequence[str | tuple[str, str]]


class TextEncoder:
    """Pads so that each text gets what it would get alone.

    That is on the right, whatever the tokenizer says, unless the model reads the last position.
    """

    def __init__(self, tokenizer: Any, config: Any, limit: int, window: int | None) -> None:
        self.tokenizer, self.window = tokenizer, min(window or limit, limit)
        self._side = "left" if getattr(config, "summary_type", None) == "last" else "right"
        # SigLIP reads the last position too, and was trained on texts padded to the full length.
        self._padding: str | bool = "max_length" if "siglip" in config.model_type else True
        self._counts_ends = bool(config.is_encoder_decoder)

    def count_tokens(self, texts: Texts) -> list[int]:
        return [min(count, self.window) for count in token_counts(self.tokenizer, _joined(texts))]

    def runs_alone(self, texts: Texts) -> list[bool]:
        """Mark the texts that spell the end token. BART and T5 need as many in each row."""
        end = self.tokenizer.eos_token if self._counts_ends else None
        return [end is not None and end in text for text in _joined(texts)]

    def notes(self, texts: Texts) -> list[str]:
        room = self.window - self.tokenizer.num_special_tokens_to_add(len(_sides(texts)) == 2)
        if not (cut := count_longer(self.tokenizer, _joined(texts), room)):
            return []
        return [f"{cut:,} texts are longer than {self.window:,} tokens, and were cut to that."]

    def __call__(self, texts: Texts) -> Any:
        return self._tokenise(
            texts, padding=self._padding, padding_side=self._side, return_tensors="pt"
        )

    def _tokenise(self, texts: Texts, **options: Any) -> Any:
        return self.tokenizer(*_sides(texts), truncation=True, max_length=self.window, **options)


def _sides(texts: Texts) -> list[list[Any]]:
    """Return the texts as one list; or, of pairs, the first and the second texts."""
    return [list(texts)] if isinstance(texts[0], str) else list(map(list, zip(*texts, strict=True)))


def _joined(texts: Texts) -> list[str]:
    return [text if isinstance(text, str) else " ".join(text) for text in texts]


class DecoderEncoder(TextEncoder):
    """For a model such as GPT-2, whose tokenizer and config do not agree on a padding token.

    Its head reads the last token that is not the config's padding token.
    """

    def __init__(self, tokenizer: Any, config: Any, limit: int, window: int | None) -> None:
        super().__init__(tokenizer, config, limit, window)
        self._config, self._padding_id = config, getattr(config, "pad_token_id", None)

    def __call__(self, texts: Texts) -> Any:
        rows = self._tokenise(texts)["input_ids"]
        if not all(rows):
            raise AskanceError("A text is empty, and this model needs a token to read; drop it.")
        filler = self._padding_id
        if filler is None:
            ends = {row[-1] for row in rows}
            filler = next(number for number in count() if number not in ends)
        ids = [torch.tensor(row) for row in rows]
        return {
            "input_ids": pad_sequence(ids, batch_first=True, padding_value=filler),
            "attention_mask": pad_sequence(list(map(torch.ones_like, ids)), batch_first=True),
        }

    @contextmanager
    def calling(self, keywords: Mapping[str, Any]) -> Iterator[None]:
        """Tell the model, for one call, which token this batch was padded with."""
        if self._padding_id is not None:
            yield
            return
        padding = keywords["input_ids"][keywords["attention_mask"] == 0]
        self._config.pad_token_id = int(padding[0]) if len(padding) else -1
        try:
            yield
        finally:
            self._config.pad_token_id = None


class ImageEncoder:
    def __init__(self, processor: Any) -> None:
        self.processor = processor

    @cached_property
    def normalisation(self) -> tuple[Array, Array]:
        """The mean and deviation that the processor's steps amount to, however many it takes."""
        pixels = self([Image.new("RGB", (64, 64), colour) for colour in ("black", "white")])
        values = pixels["pixel_values"].double().numpy()
        black, white = values[..., values.shape[-2] // 2, values.shape[-1] // 2]
        return -black / (white - black), 1 / (white - black)

    def __call__(self, images: Sequence[Any]) -> Any:
        return self.processor(images=list(images), return_tensors="pt")
