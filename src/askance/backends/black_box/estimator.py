"""The backend for scikit-learn's estimators and pipelines, and so for XGBoost and LightGBM."""

import io
import pickle
import re
import sys
import sysconfig
import warnings
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays
from askance.backends.backend import Hashes
from askance.backends.black_box.feeding import by_position, named_batch, number_batch, raw_batch
from askance.backends.black_box.opaque import Declared, Opaque
from askance.backends.black_box.returned import as_form, class_numbers
from askance.backends.model import Model, is_estimator
from askance.core.cells import label_text
from askance.core.inputs import Inputs
from askance.core.models import Form, ModelInfo, ModelSettings
from askance.errors import AskanceError
from askance.modalities.catalogue import modality_of

# What LightGBM calls the columns of an array.
_MADE_UP_NAME = re.compile(r"Column_\d+")
_FORESTS = ("RandomForestRegressor", "ExtraTreesRegressor")
_WITH_DEVIATION = ("GaussianProcessRegressor", "BayesianRidge", "ARDRegression")
_TEXT_ROWS = 1024


class Estimator(Opaque):
    @classmethod
    def accepts(cls, source: Any) -> bool:
        return is_estimator(source.module if isinstance(source, Model) else source)

    def __init__(self, source: Any, as_encoder: bool) -> None:
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        super().__init__(as_encoder)
        self._model = source if isinstance(source, Model) else Model(source)
        self._estimator = estimator = self._model.module
        self.name = type(_last_step(estimator)).__name__
        try:
            with suppress(AttributeError, TypeError):  # a class of the user's may have no tags
                check_is_fitted(estimator)
        except NotFittedError as error:
            raise AskanceError(f"{self.name} is not fitted; call its fit first.") from error
        if not hasattr(estimator, "predict") and not as_encoder:
            raise AskanceError(f"{self.name} does not predict; for its features, use --encoder.")

    def column_names(self) -> list[str] | None:
        names = list(map(str, getattr(_first_step(self._estimator), "feature_names_in_", [])))
        is_fed_as_it_is = self._model.encode is None
        return names if is_fed_as_it_is and not all(map(_MADE_UP_NAME.fullmatch, names)) else None

    def declared(self, inputs: Inputs, task: str | None) -> Declared:
        estimator, own = self._estimator, _classes_of(self._estimator)
        tried = estimator.predict(self._batch(inputs, np.zeros(1, int)))
        if own is None:
            is_regressor = np.asarray(tried).dtype.kind == "f"
            task = "regress" if is_regressor else self._model.task
            return Declared(task, "its type" if is_regressor else None, self._model.classes)
        are_logits = not hasattr(estimator, "predict_proba") and hasattr(
            estimator, "decision_function"
        )
        is_pairwise = getattr(_last_step(estimator), "decision_function_shape", None) == "ovo"
        if are_logits and is_pairwise and len(own) > 2:
            raise AskanceError(
                f"{self.name} scores pairs of classes; set its decision_function_shape to 'ovr', "
                "which needs no new fit."
            )
        if len(shape := np.shape(tried)) == 2 and shape[1] > 1:
            return Declared("multilabel", "its output", self._model.classes, are_logits)
        classes = self._model.classes or _names(own)
        if sorted(classes) == sorted(_names(own)):  # the same names may be listed in another order
            classes = _names(own)
        return Declared("classify", "its type", classes, are_logits)

    def own_hashes(self) -> Hashes:
        """Hash the fitted state, unless that leads to code of the user's, which may change."""
        import joblib

        parts = self._estimator, self._model.encode, self._model.decode
        try:
            _LibraryPickler(io.BytesIO(), 5, buffer_callback=lambda _: None).dump(parts)
            return Hashes(type(self._estimator).__name__, joblib.hash(parts, "sha1"))
        except (pickle.PicklingError, TypeError, AttributeError, ValueError, RecursionError):
            return Hashes(type(self._estimator).__name__, is_whole=False)

    def batch_rows(self, inputs: Inputs) -> int | None:
        return _TEXT_ROWS if modality_of(inputs).is_text else super().batch_rows(inputs)

    def predict(self, inputs: Inputs, rows: Array, form: Form, info: ModelInfo) -> Arrays:
        estimator, batch = self._estimator, self._batch(inputs, rows)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            if self._as_encoder and hasattr(estimator, "transform"):
                return as_form(estimator.transform(batch), len(rows), form, None)
            methods = (getattr(estimator, n, None) for n in ("predict_proba", "decision_function"))
            score = next(filter(None, methods), None)
            if score is None or (classes := _classes_of(estimator)) is None:
                predicted = self._decoded(estimator.predict(batch))
                return as_form(predicted, len(rows), form, info.classes) | _spread(estimator, batch)
            scores = self._decoded(_of_each_label(score(batch), classes))
            arrays = as_form(scores, len(rows), form, info.classes)
            if form is Form.VALUES or self._model.decode is not None:
                return arrays
            # Its own prediction stands, as it may have a threshold of its own.
            predicted = estimator.predict(batch)
        if len(shape := np.shape(predicted)) == 2 and shape[1] > 1:
            marked = as_form(predicted, len(rows), Form.VALUES, None)["scores"] > 0
            return arrays | ({"chosen": marked} if form is Form.LABEL_SCORES else {})
        if form is Form.CLASS_SCORES:
            arrays["chosen"] = class_numbers(predicted, _names(classes))
        return arrays

    def notes(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        return by_position(inputs) if self._takes_array else []

    @property
    def _takes_array(self) -> bool:
        """Whether it was fitted on an array. A step of the user's own does not say."""
        is_counted = hasattr(_first_step(self._estimator), "n_features_in_")
        return is_counted and self._model.encode is None and not self.column_names()

    def _decoded(self, output: Any) -> Any:
        return output if self._model.decode is None else self._model.decode(output)

    def _batch(self, inputs: Inputs, rows: Array) -> Any:
        if self._model.encode is not None:
            return self._model.encode(raw_batch(inputs, rows))
        if names := self.column_names():
            return _with_categories(
                _first_step(self._estimator), named_batch(inputs, rows, names, self.name)
            )
        if inputs.layout is not None:
            frame = raw_batch(inputs, rows)
            if type(_first_step(self._estimator)).__name__ == "DictVectorizer":
                return frame.to_dict("records")
            return (
                frame.to_numpy()
                if self._takes_array and isinstance(frame.columns[0], str)
                else frame
            )
        numbers = number_batch(inputs, rows)
        return raw_batch(inputs, rows) if numbers is None else numbers.reshape(len(rows), -1)


class _LibraryPickler(pickle.Pickler):
    """Refuses classes and functions that are no part of an installed library."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__ != "builtins":
            file = str(getattr(sys.modules.get(value.__module__), "__file__", None))
            is_standard = value.__module__.partition(".")[0] in sys.stdlib_module_names
            if not (
                is_standard or file.startswith(sysconfig.get_path("purelib")) or "-packages" in file
            ):
                raise pickle.PicklingError(f"{value.__qualname__} is the user's")
        return NotImplemented


def _names(classes: Any) -> list[str]:
    return [str(label_text(name)) for name in np.ravel(classes).tolist()]


def _classes_of(estimator: Any) -> Any:
    """Return a classifier's classes, an outlier detector's or a mixture's; else None."""
    if (classes := getattr(estimator, "classes_", None)) is not None:
        return classes
    last = _last_step(estimator)
    if any(base.__name__ == "OutlierMixin" for base in type(last).__mro__):
        return np.array([-1, 1])
    is_mixture = hasattr(last, "predict_proba") and hasattr(last, "n_components")
    return np.arange(last.n_components) if is_mixture else None


def _first_step(estimator: Any) -> Any:
    estimator = getattr(estimator, "best_estimator_", estimator)
    steps = [step for _, step in getattr(estimator, "steps", []) if hasattr(step, "fit")]
    return _first_step(steps[0]) if steps else estimator


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def _of_each_label(scores: Any, classes: Any) -> Any:
    """Join the scores of a model that has a classifier for each label."""
    if not isinstance(scores, list):
        return scores
    if any(not set(np.ravel(each).tolist()) <= {0, 1} for each in classes):
        raise AskanceError(
            "The model predicts several targets that each have their own classes, which askance "
            "does not support; test one at a time, as askance.Model(function)."
        )
    return np.column_stack(
        [part @ (np.ravel(own) == 1) for part, own in zip(scores, classes, strict=True)]
    )


def _spread(estimator: Any, batch: Any) -> Arrays:
    """Return a regressor's own standard deviations, if it has any."""
    last = _last_step(estimator)
    if type(last).__name__ in _WITH_DEVIATION:
        spread = estimator.predict(batch, return_std=True)[1]
    elif type(last).__name__ in _FORESTS:
        while hasattr(estimator, "steps"):
            batch = estimator[:-1].transform(batch) if len(estimator.steps) > 1 else batch
            estimator = estimator.steps[-1][1]
        numbers = batch if hasattr(batch, "toarray") else np.asarray(batch, np.float32)
        spread = np.std([tree.predict(numbers) for tree in last.estimators_], axis=0)
    else:
        return {}
    return {"spread": np.reshape(spread, (len(spread), -1))}


def _with_categories(estimator: Any, frame: Any) -> Any:
    """Make columns categorical for XGBoost and LightGBM, which match categories by name."""
    library = type(estimator).__module__.partition(".")[0]
    if library not in ("xgboost", "lightgbm"):
        return frame
    if library == "xgboost":
        places = [n for n, t in enumerate(estimator.get_booster().feature_types or []) if t == "c"]
    else:
        booster = estimator.booster_
        places = booster.params.get("categorical_column", []) if booster.pandas_categorical else []
    texts = [
        name
        for place, (name, cells) in enumerate(frame.items())
        if (cells.dtype.kind == "O" or place in places) and cells.dtype != "category"
    ]
    if not texts:
        return frame
    version = tuple(map(int, re.findall(r"\d+", sys.modules[library].__version__)[:2]))
    if library == "xgboost" and version < (3, 1):
        raise AskanceError(
            "XGBoost before 3.1 knows categories only by their order; give a data frame or a "
            "Parquet file with the categorical columns that it was fitted on."
        )
    return frame.astype(dict.fromkeys(texts, "category"))
