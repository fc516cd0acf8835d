"""Opening all that a ranking was given: its inputs, its reference, its models and their logs."""

from dataclasses import dataclass, replace
from typing import Any

from askance.backends.lazy_model import LazyModel, fitted_columns
from askance.backends.served import Served
from askance.core.inputs import Inputs
from askance.core.logs import Log
from askance.decisions.rows import Rows
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.logs import read_logs
from askance.jobs.rank.options import RankOptions
from askance.jobs.shared.logs import (
    answered,
    inputs_in_log,
    is_the_log,
    lined_up,
    logged_contents,
    logs_beside,
)
from askance.modalities.catalogue import modality_of
from askance.modalities.question import QUESTION
from askance.runs.store import is_store
from askance.tracing.sources import (
    Source,
    aligned,
    inputs_of,
    lazy_models,
    open_source,
    open_whole,
    usable_sample,
)


@dataclass(frozen=True, kw_only=True)
class Given:
    """The keywords of `rank` that name data or models, as the user gave them."""

    inputs: Any
    model: Any
    predictions: Any
    logits: bool
    expert: Any
    reference: Any
    labels: Any
    features: Any
    encoder: Any
    task: str | None

    def __post_init__(self) -> None:
        if self.inputs is None and self.predictions is None:
            raise AskanceError("Give the inputs to rank, or a log of --predictions.")
        if self.logits and self.predictions is None:
            raise AskanceError("--logits says what --predictions hold; leave it out.")
        if self.features is not None and self.encoder is not None:
            raise AskanceError("--features and --encoder both stand in for traces; pass one.")


@dataclass(frozen=True, kw_only=True)
class Sources:
    """A ranking's data and models, read and lined up.

    Attributes:
        whole: All the inputs, of which `source` may be a sample.
        logs: With a row for each input of `source`. Unless there is a model, the first is its.
        experts: Models, and the paths of stores.
    """

    whole: Inputs
    source: Source
    rows: Rows
    reference: Source | None
    model: LazyModel | None
    experts: list[Any]
    logs: list[Log]

    @property
    def inputs(self) -> Inputs:
        return inputs_of(self.source)

    @property
    def own_log(self) -> Log | None:
        return self.logs[0] if self.logs and self.model is None else None


def open_sources(given: Given, columns: Columns, options: RankOptions) -> Sources:
    model, asking = given.model, options.asking
    model = model if asking.server is None else Served.at(asking.server, model)
    model = None if model is None else LazyModel(model)
    experts = lazy_models(given.expert)
    if model is None and not experts and (asking.template or asking.max_tokens):
        raise AskanceError("--template and --max-tokens are for a model that runs; leave them out.")
    if model is not None and given.encoder is None:
        columns.features = fitted_columns([model, *experts])
    columns.may_lack_labels = options.has_reference or options.has_labelled
    whole, logs = _open_inputs(given, columns)
    source = usable_sample(whole, options.sample, options.seed)
    stand_in = logged_contents(logs[0], inputs_of(whole)) if logs else None
    if logs:
        logs, source = answered(logs, inputs_of(whole), inputs_of(source), model is None)
    rows = Rows.of(inputs_of(whole), inputs_of(source), stand_in)
    if model is None and not logs and given.reference is None and not is_store(given.inputs):
        raise AskanceError(
            "Pass --model, or its logged --predictions; or, if the inputs are traces already, "
            "--reference."
        )
    if logs and (model or experts or given.encoder) and inputs_of(source).items is None:
        raise AskanceError(
            f"A model needs inputs to run on, and {logs[0].name} has none; give them."
        )
    reference = None
    if given.reference is not None:
        if given.features is None and (layout := inputs_of(source).layout) is not None:
            columns.features = layout.titles  # the reference may have more, such as its target
        sample, seed = options.reference_sample, options.seed
        reference = open_source(given.reference, columns, "reference", sample=sample, seed=seed)
        if given.features is None:
            source, reference = aligned(source, reference)
    return Sources(
        whole=inputs_of(whole),
        source=source,
        rows=replace(rows, has_labels_apart=given.labels is not None),
        reference=reference,
        model=model,
        experts=experts,
        logs=logs,
    )


def _open_inputs(given: Given, columns: Columns) -> tuple[Source, list[Log]]:
    if given.predictions is None:
        return open_whole(given.inputs, columns, "inputs", given.labels), []
    if given.inputs is None or is_the_log(given.inputs, given.predictions):
        read = read_logs(given.predictions, columns, given.logits)
        whole = inputs_in_log(read, columns, given.labels)
    elif is_store(given.inputs):
        raise AskanceError(
            f"{given.inputs} is a trace store; beside --predictions, pass it as --features."
        )
    else:
        whole = inputs_of(open_whole(given.inputs, columns, "inputs", given.labels))
        read = logs_beside(whole, given.predictions, columns, given.logits)
        if read.logs[0].generations is not None and modality_of(whole) is not QUESTION:
            columns.asks = True  # only the log shows that these texts are questions
            whole = inputs_of(open_whole(given.inputs, columns, "inputs", given.labels))
    logs, whole = lined_up(read.logs, whole)
    return whole, logs
