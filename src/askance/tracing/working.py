"""What a worker does: it runs a model on batches, here or in another process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from askance.arrays import Arrays
from askance.backends.lazy_model import LazyModel
from askance.core.inputs import Inputs
from askance.core.models import ModelSettings
from askance.engines.engine import Work


class Finished(NamedTuple):
    """One batch's arrays, with what a worker found out for the manifest."""

    arrays: Arrays
    layer: str | None
    pooling: str | None
    rounding: float


@contextmanager
def working(model: LazyModel, inputs: Inputs, settings: ModelSettings) -> Iterator[Work]:
    with model.running(inputs, settings) as running:
        yield lambda batches: (
            Finished(arrays, running.layer, running.pooling, running.rounding)
            for arrays in running.run(inputs, batches)
        )
