"""Checking and describing a classifier's classes before it runs."""

from askance.core.classes import Classes, class_key
from askance.core.probabilities import class_count
from askance.errors import AskanceError
from askance.inputs.classes import model_classes
from askance.tasks.classify.judging import label_numbers
from askance.tasks.classify.matching import classes_in_words, match_labels
from askance.tasks.classify.predictions import check_named
from askance.tasks.foresight import Foresight, Glance


def foresee_classes(ranking: Foresight) -> list[str]:
    inputs, model = ranking.inputs, ranking.model
    if model is None:
        if ranking.classes is None:
            return []
        classes = ranking.classes
    elif model.classes or ranking.classes or inputs.labels or ranking.experts or ranking.decided:
        classes = _with_experts(ranking, model)
    else:
        return ["The model names no classes, so they are numbered from 0; --classes names them."]
    said = [classes_in_words(classes, "the model" if ranking.classes is None else "--classes")]
    matching = match_labels(classes, inputs)
    if inputs.labels:
        found = label_numbers(matching.classes, inputs.labels)
        said.append(
            matching.in_words
            if not isinstance(found, str)
            else f"{found} Until then, the ranking is not evaluated."
        )
    if isinstance(found := label_numbers(matching.classes, ranking.decided), str):
        raise AskanceError(f"--labelled cannot be used. {found}")
    return said + [_expert_in_words(e, model) for e in ranking.experts if model is not None]


def _with_experts(ranking: Foresight, model: Glance) -> Classes:
    """Settle the classes, and refuse an expert that has others. Unnamed ones cost a trial run."""
    counted = sorted([model, *ranking.experts], key=lambda each: each.classes is None)
    count = _count(counted[0])
    for other in counted[1:]:
        if _count(other) != count:
            odd, usual = (counted[0], other) if other is model else (other, counted[0])
            raise AskanceError(
                f"The expert {odd.name} has {_count(odd)} classes and "
                f"{'the model' if usual is model else usual.name} has {_count(usual)}; use an "
                "expert trained for the same task."
            )
    classes = model_classes(model.classes, count, ranking.inputs.distinct_labels)
    check_named(ranking.classes or classes, count)
    return ranking.classes or classes


def _count(model: Glance) -> int:
    return max(2, len(model.classes)) if model.classes else class_count(model.first()["scores"])


def _expert_in_words(expert: Glance, model: Glance) -> str:
    ours, theirs = (set(map(class_key, each.classes or [])) for each in (model, expert))
    how = "by name" if ours and ours == theirs else "in their order"
    return f"The classes of the expert {expert.name} are matched to the model's {how}."
