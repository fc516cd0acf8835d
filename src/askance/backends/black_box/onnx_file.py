"""The backend for ONNX files, which ONNX Runtime runs."""

import hashlib
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays, blocks, joined
from askance.backends.backend import Hashes
from askance.backends.black_box.feeding import by_position, named_batch, number_batch, raw_batch
from askance.backends.black_box.onnx_texts import OnnxTexts
from askance.backends.black_box.opaque import Declared, Opaque
from askance.backends.black_box.returned import as_form, class_numbers, named_scores
from askance.backends.user_code import users_code
from askance.core.cells import label_text, row_numbers
from askance.core.inputs import Inputs
from askance.core.models import Form, ModelInfo, ModelSettings
from askance.digests import digest_of
from askance.errors import AskanceError, require_extra
from askance.modalities.catalogue import modality_of

_TYPES = {"float": "float32", "double": "float64", "string": "object"}


class Onnx(Opaque):
    @classmethod
    def accepts(cls, source: Any) -> bool:
        return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".onnx"

    def __init__(self, source: Any, as_encoder: bool) -> None:
        super().__init__(as_encoder)
        self.name, self._path = os.fspath(source), Path(source)
        if not self._path.is_file():
            raise AskanceError(f"The model {self.name} does not exist; check the path.")
        onnx, runtime = (require_extra(n, "onnx", "An ONNX file") for n in ("onnx", "onnxruntime"))
        options = runtime.SessionOptions()
        options.log_severity_level = 4  # errors are raised anyway
        try:
            graph = onnx.load(self._path, load_external_data=False).graph
            self._session = runtime.InferenceSession(self.name, options, ["CPUExecutionProvider"])
        except Exception as error:  # protobuf and the runtime share no base class
            raise AskanceError(f"{self.name} does not load ({error}); export it again.") from error
        self._inputs = self._session.get_inputs()
        self._operators = " ".join(node.op_type for node in graph.node)
        self._classes = _class_labels(graph, onnx)
        self._weight_files = {
            entry.value
            for t in graph.initializer
            for entry in t.external_data
            if entry.key == "location"
        }
        takes_tokens = any(each.name == "input_ids" for each in self._inputs)
        self._texts = OnnxTexts(self._path) if takes_tokens else None

    def column_names(self) -> list[str] | None:
        """Return the inputs' names, if each takes one column of a table."""
        are_columns = all(each.shape[1:] in ([], [1]) for each in self._inputs)
        return (
            [each.name for each in self._inputs] if are_columns and len(self._inputs) > 1 else None
        )

    def declared(self, inputs: Inputs, task: str | None) -> Declared:
        if self._texts is not None:
            return self._texts.declared()
        outputs = self._call(inputs, np.zeros(1, int))
        name, scores = _scores_among(outputs)
        if (predicted := _predictions_among(outputs)) is not None:
            if np.size(predicted[0]) > 1:
                return Declared("multilabel", "its graph")
            is_detector = np.shape(scores)[1:] == (1,) and np.ravel(predicted)[0] in (-1, 1)
            unnamed = ["-1", "1"] if is_detector else row_numbers(max(2, np.size(scores)))
            return Declared(
                "classify", "its graph", self._classes or unnamed, is_detector and not self._classes
            )
        if "Regressor" in self._operators or name == "variable":  # skl2onnx's name for values
            return Declared("regress", "its graph")
        return Declared("classify", None, gives_logits="logit" in name.lower())

    def own_hashes(self) -> Hashes:
        files = [self._path, *(self._path.parent / name for name in sorted(self._weight_files))]
        digests = []
        for path in [*files, *(self._texts.files if self._texts else [])]:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return Hashes(digest_of(digests))

    def notes(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        if self._texts is not None:
            return self._texts.notes(inputs.all_items())
        if modality_of(inputs).uncropped(inputs) is None:
            return [] if self.column_names() else by_position(inputs)
        return [
            "It was given pictures as they are, from 0 to 1. If it needs them normalised, call it "
            "in a function of your own, and pass askance.Model(function)."
        ]

    def predict(self, inputs: Inputs, rows: Array, form: Form, info: ModelInfo) -> Arrays:
        if (size := self._fixed_rows) is None:
            return self._predict(inputs, rows, form, info.classes)
        parts = [
            self._predict(inputs, np.resize(rows[p], size), form, info.classes)
            for p in blocks(len(rows), size)
        ]
        return {name: values[: len(rows)] for name, values in joined(parts).items()}

    @property
    def _fixed_rows(self) -> int | None:
        first = next(iter(self._inputs[0].shape), None)
        return first if isinstance(first, int) and first > 0 else None

    def _predict(
        self, inputs: Inputs, rows: Array, form: Form, classes: list[str] | None
    ) -> Arrays:
        outputs = self._call(inputs, rows)
        scores, predicted = _scores_among(outputs)[1], _predictions_among(outputs)
        if (named := named_scores(scores)) is not None:
            scores = [[row[name] for name in self._classes or row] for row in named]
        if self._texts is not None and np.ndim(scores) == 3:
            scores = self._texts.pooled(scores, raw_batch(inputs, rows), self._as_encoder)
        arrays = as_form(scores, len(rows), form, classes)
        if predicted is not None and form is Form.CLASS_SCORES and classes:
            arrays["chosen"] = chosen = class_numbers(predicted, classes)
            arrays["scores"] = _highest_for(arrays["scores"], chosen)
        elif predicted is not None and form is Form.LABEL_SCORES and np.ndim(predicted) == 2:
            arrays["chosen"] = np.asarray(predicted) > 0
        return arrays

    def _call(self, inputs: Inputs, rows: Array) -> dict[str, Any]:
        rows = np.resize(rows, self._fixed_rows or len(rows))
        batches = self._batches(inputs, rows)
        feed = {each.name: self._shaped(batches[each.name], each) for each in self._inputs}
        names = [each.name for each in self._session.get_outputs()]
        with users_code(self.name):
            return dict(zip(names, self._session.run(names, feed), strict=True))

    def _batches(self, inputs: Inputs, rows: Array) -> dict[str, Any]:
        if self._texts is not None:
            return self._texts.tokens(inputs, rows)
        if names := self.column_names():
            return dict(named_batch(inputs, rows, names, self.name).items())
        if len(self._inputs) > 1:
            raise AskanceError(
                f"{self.name} has several inputs that are no table's columns; call it in a "
                "function of your own, and pass askance.Model(function)."
            )
        is_raw = inputs.layout is not None or _type_of(self._inputs[0]) == "object"
        batch = raw_batch(inputs, rows) if is_raw else number_batch(inputs, rows)
        if batch is None:
            raise AskanceError(
                f"{self.name} takes numbers, and the {modality_of(inputs).noun} of {inputs.source} "
                "are no array; prepare them in a function, and pass askance.Model(function)."
            )
        return {self._inputs[0].name: batch}

    def _shaped(self, batch: Any, wanted: Any) -> Array:
        if (dtype := _type_of(wanted)) == "object":
            texts = batch.astype(object).fillna("") if hasattr(batch, "fillna") else batch
            values = np.asarray(texts, str).astype(object)
        else:
            values = np.asarray(batch, np.float64 if hasattr(batch, "fillna") else None)
            if np.dtype(dtype).kind != "f" and (values != np.round(values)).any():
                raise AskanceError(f"{self.name} takes whole numbers as {wanted.name}; give those.")
            values = values.astype(dtype)
        sides = [side if isinstance(side, int) else None for side in wanted.shape[1:]]
        if values.ndim == 4 and sides[-1:] == [values.shape[1]] and sides[0] != sides[-1]:
            values = np.moveaxis(values, 1, -1)  # it takes the channels last
        if None in sides or list(values.shape[1:]) == sides:
            return values
        has_same_axes = [n for n in values.shape[1:] if n != 1] == [n for n in sides if n != 1]
        if values[0:1].size != math.prod(filter(None, sides)) or not (
            has_same_axes or 1 in (len(sides), values.ndim - 1)
        ):
            raise AskanceError(
                f"{self.name} takes inputs of shape {tuple(sides)}, but these have "
                f"{values.shape[1:]}; give those that it was made for, or use --ignore on a table."
            )
        return values.reshape(len(values), *wanted.shape[1:])


def _type_of(wanted: Any) -> str:
    name = str(wanted.type).removeprefix("tensor(").removesuffix(")")
    return _TYPES.get(name, name)


def _class_labels(graph: Any, onnx: Any) -> list[str] | None:
    """Return the classes that the last node to name any, in a converted graph, lists."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    listed: list[Any] = []
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels_"):
                listed = list(attribute.strings) or list(attribute.ints)
        if node.op_type == "ArrayFeatureExtractor" and "classes" in node.input[0]:
            with suppress(KeyError):
                listed = onnx.numpy_helper.to_array(constants[node.input[0]]).ravel().tolist()
    return list(filter(None, map(label_text, listed))) or None


def _scores_among(outputs: dict[str, Any]) -> tuple[str, Any]:
    """Return the first output that holds scores, or else the first of all."""
    scored = [o for o in outputs.items() if isinstance(o[1], list) or o[1].dtype.kind == "f"]
    if len(scored) > 1 and all(
        np.ndim(column) == 1 and not isinstance(column, list) for _, column in scored
    ):
        return scored[0][0], np.column_stack([column for _, column in scored])  # one for each class
    return scored[0] if scored else next(iter(outputs.items()))


def _highest_for(scores: Array, chosen: Array) -> Array:
    """Negate the rows whose class scores lowest, as with distances, or a converted binary SVM."""
    are_chances = (scores.min(axis=1) >= 0) & np.isclose(scores.sum(axis=1), 1, atol=1e-3)
    is_lowest = (scores.argmin(axis=1) == chosen) & (scores.argmax(axis=1) != chosen)
    return np.where((is_lowest & ~are_chances)[:, None], -scores, scores)


def _predictions_among(outputs: dict[str, Any]) -> Any:
    named = (value for name, value in outputs.items() if "label" in name.lower())
    return next((v for v in named if isinstance(v, np.ndarray) and v.dtype.kind != "f"), None)
