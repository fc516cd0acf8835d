"""Every backend. A model belongs to the first that accepts it, so PyTorch's comes last."""

from typing import Any

from askance.backends.backend import Backend
from askance.core.catalogue import Catalogue

BACKENDS = Catalogue[type[Backend]](
    pytorch="askance.backends.pytorch.backend:PyTorch",
)


def load_backend(source: Any, as_encoder: bool) -> Backend:
    """Load a model with the backend that runs it. Later backends are not even imported."""
    return next(each for each in BACKENDS.values() if each.accepts(source))(source, as_encoder)
