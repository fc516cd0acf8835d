"""Gathering inputs for people to judge. docs/formats.md has the layout."""

from collections.abc import Callable, Iterable
from typing import Any

from askance.inputs.classes import Classes, own_spellings
from askance.inputs.records import Inputs
from askance.jobs.previews import preview
from askance.runs.cache import digest_of

MAX_ROWS = 50_000
# A page holds no more than this of text, and of pictures. Later image files are linked to.
_TEXT_CHARACTERS, _PICTURE_CHARACTERS = 150_000_000, 6_000_000
_PICTURE_SIDE = 256


def make_review(
    summary: dict[str, Any],
    inputs: Inputs,
    classes: Classes | None,
    rows: Iterable[int],
    about: Callable[[int], dict[str, Any]],
) -> dict[str, Any]:
    """`about` gives a row's score, suggestion and so on, with classes as their numbers."""
    contexts: dict[str, int] = {}
    entries, text_room, picture_room = [], _TEXT_CHARACTERS, _PICTURE_CHARACTERS
    for row in rows:
        entry = {"id": inputs.ids[row], **about(row)}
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
    named = None
    if classes is not None:
        spellings = own_spellings(classes, inputs.labels or [])
        named = [{"name": n, "label": s} for n, s in zip(classes.titles, spellings, strict=True)]
    return {
        "job": summary["job"],
        # Decisions are about the inputs, so they outlast a change of model or settings.
        "subject": digest_of([summary["job"], summary["inputs"]["sha256"]])[:16],
        "source": inputs.source,
        "kind": inputs.kind,
        "count": len(inputs),
        "classes": named,
        "contexts": list(contexts),
        "rows": entries,
    }
