"""Feeding texts to a transformer that was exported to ONNX, with the files saved beside it."""

from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays
from askance.backends.black_box.opaque import Declared
from askance.core.inputs import Inputs
from askance.errors import AskanceError
from askance.inputs.files import parse_json, read_text
from askance.modalities.catalogue import modality_of

_TASKS = {"regression": "regress", "multi_label_classification": "multilabel"}
_MOST_TOKENS = 512


class OnnxTexts:
    """The tokenizer and config in a model's folder or, as on the hub, in the one above."""

    def __init__(self, model: Path) -> None:
        from tokenizers import Tokenizer

        folders = model.absolute().parents[:2]
        if not (folder := next((f for f in folders if (f / "tokenizer.json").is_file()), None)):
            raise AskanceError(f"{model} takes token ids; put its tokenizer.json beside it.")
        self.files = [f for f in (folder / "tokenizer.json", folder / "config.json") if f.is_file()]
        configs = [parse_json(read_text(file), str(file)) for file in self.files[1:]]
        self._name, self._config = str(model), configs[0] if configs else {}
        self._window = min(_MOST_TOKENS, self._config.get("max_position_embeddings", _MOST_TOKENS))
        self._tokenizer = Tokenizer.from_file(str(self.files[0]))
        self._tokenizer.enable_truncation(self._window)
        self._tokenizer.enable_padding(pad_id=self._config.get("pad_token_id") or 0)

    def declared(self) -> Declared:
        names = self._config.get("id2label") or {}
        task = _TASKS.get(self._config.get("problem_type", ""))
        classes = [str(names[number]) for number in sorted(names, key=int)] or None
        return Declared(
            task or "classify", "its config" if len(names) > 1 or task else None, classes, True
        )

    def notes(self, items: Any) -> list[str]:
        long = (
            item for item in items if len("".join(item).encode(errors="replace")) > self._window - 4
        )
        if not (cut := sum(bool(self._encoded([item])[0].overflowing) for item in long)):
            return []
        return [f"{cut:,} texts are longer than {self._window:,} tokens, and were cut to that."]

    def tokens(self, inputs: Inputs, rows: Array) -> Arrays:
        if not modality_of(inputs).is_text:
            raise AskanceError(f"{self._name} takes texts; name their column with --text.")
        encoded = self._encoded(inputs.items_at(rows))
        parts = {
            "input_ids": "ids",
            "attention_mask": "attention_mask",
            "token_type_ids": "type_ids",
        }
        return {name: np.array([getattr(e, part) for e in encoded]) for name, part in parts.items()}

    def pooled(self, states: Array, items: Any, as_encoder: bool) -> Array:
        """Return the mean of each text's tokens."""
        if not as_encoder:
            raise AskanceError(f"{self._name} scores each token, not a text; pass it as --encoder.")
        mask = np.array([each.attention_mask for each in self._encoded(items)])
        return np.asarray(np.einsum("rtw,rt->rw", states, mask / mask.sum(axis=1, keepdims=True)))

    def _encoded(self, items: Any) -> Any:
        return self._tokenizer.encode_batch([i if isinstance(i, str) else tuple(i) for i in items])
