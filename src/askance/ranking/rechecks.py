"""Changes to an input that should leave a right prediction as it is."""

import re
from dataclasses import replace

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs, Question

_SENTENCE_END = re.compile(r"""(?<=[.!?])["”')\]]*\s+(?=["“(\[]?[^\sa-z])|(?<=[。！？])|\n\s*\n""")


def changed_inputs(inputs: Inputs, spans: Array | None) -> list[Inputs]:
    """Questions, texts or images, once per recheck. `spans` are the answers' characters."""
    if inputs.kind == "image":
        return [replace(inputs, uncropped=True)]
    items = inputs.items_at(np.arange(len(inputs)))
    if spans is None:
        return [replace(inputs, items=list(side)) for side in zip(*map(halves, items), strict=True)]
    shortened = [
        Question(sentences_around(item.context, *span), item.question)
        for item, span in zip(items, spans.tolist(), strict=True)
    ]
    return [replace(inputs, items=shortened)]


def sentences_around(context: str, start: int, end: int) -> str:
    edges = [0, *(match.end() for match in _SENTENCE_END.finditer(context)), len(context)]
    first = max(edge for edge in edges if edge <= start)
    return context[first : min(edge for edge in edges if edge >= end)].strip() or context


def halves(text: str) -> tuple[str, str]:
    """Cut at the space nearest the middle. A single word is both of its halves."""
    gaps = [gap.span() for gap in re.finditer(r"(?<=\S)\s+(?=\S)", text)]
    if not gaps:
        return text, text
    start, end = min(gaps, key=lambda gap: abs(2 * gap[0] - len(text)))
    return text[:start], text[end:]
