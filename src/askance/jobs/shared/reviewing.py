"""Gathering inputs for people to judge. docs/formats.md has the layout."""

from collections.abc import Callable, Iterable
from itertools import repeat

import numpy as np

from askance.arrays import Array
from askance.core.classes import Classes, spellings_in_data
from askance.core.inputs import Inputs
from askance.core.reviews import Remarks, Review, ReviewClass, ReviewRow, Shown
from askance.core.summaries.common import Summary
from askance.decisions.positions import review_id_of
from askance.decisions.rows import Rows
from askance.modalities.catalogue import modality_of
from askance.modalities.modality import ReviewRoom
from askance.tasks.task import Task
from askance.wordnet.lexicon import imagenet_synsets, synset
from askance.wordnet.senses import candidate_senses

MAX_ROWS = 50_000
# A page holds no more than this of text, and of pictures.
_TEXT_CHARACTERS, _PICTURE_CHARACTERS = 150_000_000, 40_000_000
_EXAMPLES, _EXAMPLE_SIDE = 3, 112


def make_review(
    summary: Summary,
    inputs: Inputs,
    whole: Rows,
    *,
    task: Task,
    classes: Classes | None,
    rows: list[int],
    about: Callable[[int], Remarks],
    surest: Array,
) -> Review:
    """Gather `rows` of `inputs`, which are part of `whole`, for the review page and for export.

    `about` gives a row's score, suggestion and so on, with classes as their numbers. `surest` are
    the rows that may stand as examples of their suggested class, the best first.
    """
    modality, room = modality_of(inputs), ReviewRoom(_TEXT_CHARACTERS, _PICTURE_CHARACTERS)
    entries: list[ReviewRow] = []
    showing: Iterable[Shown] = repeat({})
    if inputs.items is not None:
        showing = modality.for_review(inputs, np.array(rows, np.intp), room)
    for row, shown in zip(rows, showing, strict=False):
        name = inputs.ids[row]
        entries.append({"id": name, "fingerprint": whole.fingerprint(name), **about(row), **shown})
        if room.for_text < 0:
            break
    described = None if classes is None else _describe_classes(classes, inputs)
    if described and room.pictures:
        _illustrate(described, inputs, surest[:MAX_ROWS].tolist(), about)
    return {
        "job": summary["job"],
        "subject": review_id_of(summary["job"], summary["inputs"]["sha256"]),
        **whole.marks(),
        "source": inputs.source,
        "kind": inputs.modality,
        "task": task.name,
        "count": len(inputs),
        "classes": described,
        "contexts": list(room.contexts),
        "columns": room.columns,
        "rows": entries,
    }


def _illustrate(
    classes: list[ReviewClass], inputs: Inputs, surest: list[int], about: Callable[[int], Remarks]
) -> None:
    """Give each class a few pictures that surely show it."""
    for row in surest:
        if isinstance(number := about(row).get("suggested"), int):
            examples = classes[number].setdefault("examples", [])
            if len(examples) < _EXAMPLES:
                examples.append(modality_of(inputs).preview(inputs, row, side=_EXAMPLE_SIDE))


def _describe_classes(classes: Classes, inputs: Inputs) -> list[ReviewClass]:
    """Give each class its name, the data's spelling of it, and any synonyms and gloss."""
    spellings, described = spellings_in_data(classes, inputs.labels or inputs.distinct_labels), []
    for name, label, sense in zip(classes.titles, spellings, _sure_senses(classes), strict=True):
        entry: ReviewClass = {"name": name, "label": label}
        if sense:
            entry |= {"synonyms": synset(sense).names, "gloss": synset(sense).definition}
        described.append(entry)
    return described


def _sure_senses(classes: Classes) -> list[str | None]:
    """Return the synsets that were given, or ImageNet's for classes that have its names."""
    imagenet = imagenet_synsets()
    if len(classes) == len(imagenet) and not any(classes.synsets):
        pairs = zip(classes.names, imagenet, strict=True)
        if sum(sense in candidate_senses(name) for name, sense in pairs) > 0.9 * len(imagenet):
            return list(imagenet)
    return classes.synsets
