"""Every backend. A model belongs to the first that accepts it, so PyTorch's comes last."""

from typing import Any

from askance.backends.backend import Backend
from askance.backends.user_code import build, names_builder
from askance.core.catalogue import Catalogue

BACKENDS = Catalogue[type[Backend]](
    estimator="askance.backends.black_box.estimator:Estimator",
    function="askance.backends.black_box.function:Function",
    onnx="askance.backends.black_box.onnx_file:Onnx",
    server="askance.backends.server.backend:Server",
    pytorch="askance.backends.pytorch.backend:PyTorch",
)


def load_backend(source: Any, as_encoder: bool) -> Backend:
    """Load a model with the backend that runs it. Later backends are not even imported."""
    built = build(source)
    model = source if built is None else built.model
    backend = next(each for each in BACKENDS.values() if each.accepts(model))
    return backend(source, as_encoder) if built is None else backend.of_built(built, as_encoder)


def may_name_columns(source: Any) -> bool:
    """Tell whether a model is worth loading before its inputs are read. PyTorch's are not."""
    return names_builder(source) or any(BACKENDS[n].accepts(source) for n in list(BACKENDS)[:-1])
