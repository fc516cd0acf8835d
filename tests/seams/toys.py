"""A small member of each seam. With a line in its catalogue, each works in every job."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from askance.backends.backend import Backend, Hashes
from askance.backends.running import Running
from askance.core.models import Form, ModelInfo
from askance.core.predictions import Predictions, Verdicts
from askance.digests import digest_of
from askance.fuzzing.oracles import ValueOracle
from askance.modalities.array import dense_feature_set
from askance.modalities.catalogue import modality_of
from askance.modalities.from_tables import with_ids_and_labels
from askance.modalities.modality import Modality
from askance.ranking.signals.signal import Measurement, Signal
from askance.tasks.embed import EMBED
from askance.tasks.task import Task, TaskWords


@dataclass
class Weights:
    """A linear model in NumPy."""

    matrix: np.ndarray
    task: str = "classify"


class Linear(Backend):
    @classmethod
    def accepts(cls, source):
        return isinstance(source, Weights)

    def __init__(self, source, as_encoder):
        self.matrix, self.task, self.as_encoder = source.matrix, source.task, as_encoder

    def describe(self, inputs, settings):
        task = EMBED.name if self.as_encoder else settings.task or self.task
        return ModelInfo("linear", task, task_source="its Weights")

    def hashes(self, inputs, settings):
        return Hashes(digest_of([self.matrix, self.describe(inputs, settings).task]))

    @contextmanager
    def running(self, inputs, settings):
        def run(inputs, batches):
            modality = modality_of(inputs)
            for rows in batches:
                numbers = modality.as_numbers(modality.opened(inputs, rows)).astype(np.float32)
                traces = {} if settings.outputs_only else {"traces": numbers}
                yield {"scores": (numbers @ self.matrix).astype(np.float32), **traces}

        yield Running(run, "the inputs", "flatten")


class Count(Task):
    """The output is rounded, and the nearer it is to a whole number, the surer."""

    name, form = "count", Form.VALUES
    words = TaskWords("counting", "a counter", targets_heading="Count", correction="count")

    def predictions(self, outputs, *, abstain=False, classes=None):
        values = outputs.arrays["scores"][:, 0].astype(float)
        counts = np.round(values).astype(int)
        return Predictions(list(map(str, counts)), 1 - np.abs(values - counts))

    def judge(self, predictions, targets):
        exact = [[predictions.values[row]] == target for row, target in targets.items()]
        return Verdicts(np.array(list(targets)), np.array(exact))

    def oracle(self, before, settings, classes):
        return ValueOracle(np.ones(1))


class Strands(Modality):
    """DNA, in a column named strand. Read backwards, a strand has the same bases."""

    name, noun = "dna", "strands"
    recheck_roles = ("backwards",)

    def is_header(self, names, columns):
        return "strand" in names

    def read_table(self, table, columns):
        if not self.is_header(table.names, columns):
            return None
        strands = table.required_texts("strand")
        return with_ids_and_labels(self.name, table, columns, strands, ["strand"])

    def as_numbers(self, opened):
        return np.array([[strand.count(base) for base in "ACGT"] for strand in opened], float)

    def features(self, inputs, class_count):
        return [dense_feature_set("the bases", self.as_numbers(inputs.all_items()))]

    def rechecks(self, inputs, spans):
        return [replace(inputs, items=[strand[::-1] for strand in inputs.all_items()])]


def _size(evidence):
    if not evidence.outputs.has_traces:
        return None
    sizes = np.linalg.norm(evidence.outputs.traces, axis=1).astype(float)
    return Measurement(sizes, features={"size": sizes / sizes.std()})


COUNT, DNA, SIZE = Count(), Strands(), Signal("the length of the trace", _size)
