"""Gathering inputs for people to judge. docs/formats.md has the layout."""

from collections.abc import Callable, Iterable
from typing import Any

from askance.core.classes import Classes, own_spellings
from askance.core.inputs import Inputs
from askance.decisions.positions import subject_of
from askance.decisions.rows import Rows
from askance.jobs.shared.previews import preview
from askance.wordnet.lexicon import imagenet_synsets, synset
from askance.wordnet.senses import candidate_senses

MAX_ROWS = 50_000
# A page holds no more than this of text, and of pictures. Later image files are linked to.
_TEXT_CHARACTERS, _PICTURE_CHARACTERS = 150_000_000, 6_000_000
_PICTURE_SIDE = 256


def make_review(
    summary: dict[str, Any],
    inputs: Inputs,
    whole: Rows,
    classes: Classes | None,
    rows: Iterable[int],
    about: Callable[[int], dict[str, Any]],
) -> dict[str, Any]:
    """Gather `rows` of `inputs`, which are part of `whole`, for the review page and for export.

    `about` gives a row's score, suggestion and so on, with classes as their numbers.
    """
    contexts: dict[str, int] = {}
    entries, text_room, picture_room = [], _TEXT_CHARACTERS, _PICTURE_CHARACTERS
    for row in rows:
        entry: dict[str, Any] = {
            "id": (name := inputs.ids[row]),
            "fingerprint": whole.fingerprint(name),
        }
        entry |= about(row)
        item = None if inputs.items is None else inputs.items[row]
        if item is None:
            pass
        elif inputs.kind == "qa":
            text_room -= len(item.question) + len(item.context) * (item.context not in contexts)
            entry |= {
                "text": item.question,
                "context": contexts.setdefault(item.context, len(contexts)),
            }
        elif inputs.kind == "text":
            text_room -= len(item)
            entry["text"] = item
        else:
            entry |= {"file": item.as_uri()} if inputs.kind == "image" else {}
            if picture_room > 0:
                entry |= preview(inputs, row, None, 0, _PICTURE_SIDE)
                picture_room -= len(entry.get("picture", ""))
        entries.append(entry)
        if text_room < 0:
            break
    return {
        "job": summary["job"],
        "subject": subject_of(summary["job"], summary["inputs"]["sha256"]),
        **whole.describe(),
        "source": inputs.source,
        "kind": inputs.kind,
        "count": len(inputs),
        "classes": None if classes is None else _describe_classes(classes, inputs),
        "contexts": list(contexts),
        "rows": entries,
    }


def _describe_classes(classes: Classes, inputs: Inputs) -> list[dict[str, Any]]:
    """Give each class its name, the data's spelling of it, and any synonyms and gloss."""
    spellings, described = own_spellings(classes, inputs.labels or []), []
    for name, label, sense in zip(classes.titles, spellings, _sure_senses(classes), strict=True):
        entry: dict[str, Any] = {"name": name, "label": label}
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
