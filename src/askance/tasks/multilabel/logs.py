"""Reading a multi-label model's logs."""

import numpy as np

from askance.arrays import Array, Arrays
from askance.core.classes import Classes, class_key
from askance.core.inputs import Inputs, Target
from askance.core.logs import Log
from askance.errors import AskanceError, listing
from askance.inputs.label_cells import read_label_list
from askance.tasks.classify.matching import classes_of_labels
from askance.tasks.logged import Logged, LogRequest, refuse_rows
from askance.tasks.multilabel.label_sets import are_multi_hot, label_sets, labels_among, spelled_out
from askance.tasks.multilabel.predictions import classes_of


def read_tag_logs(request: LogRequest) -> list[Logged]:
    if listing_log := next((log for log in request.logs if log.listed is not None), None):
        raise AskanceError(
            f"{listing_log.name} holds only top answers; give a probability for every label, or "
            "the predicted labels as a list under prediction."
        )
    classes = request.classes or _settle_classes(request)
    return [_logged(log, request.inputs, classes) for log in request.logs]


def _predicted(log: Log) -> list[Target]:
    return [read_label_list(cell) or [] for cell in log.predicted or []]


def _settle_classes(request: LogRequest) -> Classes:
    if (model := request.model) is not None:
        return classes_of(model.classes, model.first()["scores"].shape[1])
    for log in sorted(request.logs, key=lambda log: log.class_names is None):
        if log.values is not None:
            return classes_of(log.class_names, log.values.shape[1])
    predicted = [target for log in request.logs for target in _predicted(log)]
    if are_multi_hot(predicted):
        return Classes.numbered(len(predicted[0]))
    inputs = request.inputs
    given = inputs.label_lists or [[label] for label in inputs.labels or [] if label]
    known = labels_among([target or [] for target in [*predicted, *given]])
    among = classes_of_labels(sorted(known)) if known else None
    said, right = (
        {name for target in targets for name in spelled_out(target or [], among)}
        for targets in (predicted, given)
    )
    if said and right and not set(map(class_key, said)) & set(map(class_key, right)):
        raise AskanceError(
            f"No label is spelled as any prediction is, as {min(right)!r} against {min(said)!r}; "
            "list the classes in order with --classes."
        )
    if among is None:
        raise AskanceError("Every list of labels is empty; name the classes with --classes.")
    return among


def _logged(log: Log, inputs: Inputs, classes: Classes) -> Logged:
    arrays: Arrays = {}
    if log.predicted is not None:
        arrays["chosen"] = marked = np.zeros((len(log), len(classes)), bool)
        for row, (numbers, unknown) in zip(
            marked, label_sets(_predicted(log), classes), strict=True
        ):
            if unknown:
                raise classes.lacks(unknown, f"predictions of {log.name}")
            row[list(numbers)] = True
    if log.values is None:
        arrays |= {"scores": arrays["chosen"].astype(np.float32), "bare": np.ones(len(log), bool)}
        arrays |= {} if log.confidence is None else {"confidence": log.confidence}
        return Logged(arrays, "lists of predicted labels", classes.names)
    arrays["scores"] = values = log.values[:, _columns_of(log, classes)]
    if not log.are_logits:
        is_bad = (values.min(axis=1) < 0) | (values.max(axis=1) > 1)
        refuse_rows(log, inputs, is_bad, "has scores outside 0 to 1; for logits, pass --logits.")
    what = f"each label's own {'logit' if log.are_logits else 'probability'}"
    if not classes.are_unnamed and not classes.look_up(log.class_names or []):
        what += ", in the order of the classes"
    if log.predicted is None:
        what += ", and a label is predicted if it is likelier than not"
    return Logged(arrays, what, classes.names, log.are_logits)


def _columns_of(log: Log, classes: Classes) -> Array:
    """Return each class's column: by name, or in order if the log names none of the classes."""
    assert log.values is not None
    found = classes.look_up(names := log.class_names or [])
    if log.values.shape[1] != len(classes) or 0 < len(set(found.values())) < len(classes):
        raise AskanceError(
            f"{log.name} scores {log.values.shape[1]} labels ({listing(names) or 'unnamed'}), "
            f"which are not the {len(classes)} classes ({listing(classes.titles)}); name them "
            "alike."
        )
    return np.argsort([found[name] for name in names]) if found else np.arange(len(classes))
