"""Failures as the report shows them, each beside its original."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.jobs.shared.previews import array_preview, molecule_preview
from askance.runs.failures import StoredFailures

_SHOWN_FAILURES, _WORDS_AROUND = 24, 8


def failure_cards(
    stored: StoredFailures, columns: Mapping[str, Sequence[Any]], kind: str
) -> list[dict[str, Any]]:
    cards = []
    for row in range(min(len(stored.ids), _SHOWN_FAILURES)):
        card = {
            name: columns[name][row]
            for name in ("original", "before", "after", "distance", "found_by")
        }
        pair = stored.originals[row], stored.inputs[row]
        if kind in ("text", "qa"):
            card["words"] = _word_differences(*(text.split() for text in pair))
        elif kind == "smiles":
            card["panels"] = list(map(molecule_preview, pair))
        else:
            steps = None if stored.lengths is None else stored.lengths[row]
            original, mutant = (np.squeeze(values[:steps]).astype(float) for values in pair)
            if kind == "series":
                card["series"] = _most_changed(original, mutant)
            else:
                card["panels"] = [
                    array_preview(v, 192) for v in (original, mutant, mutant - original)
                ]
        cards.append(card)
    return cards


def _most_changed(original: Array, mutant: Array) -> dict[str, Any]:
    before, after = (
        np.atleast_1d(values).reshape(len(np.atleast_1d(values)), -1)
        for values in (original, mutant)
    )
    features = np.sort(np.argsort(-np.abs(after - before).sum(axis=0), kind="stable")[:3])
    shown = {"original": before, "mutant": after}
    return {
        "features": features.tolist(),
        **{name: v[-400:, features].T.tolist() for name, v in shown.items()},
    }


def _word_differences(before: list[str], after: list[str]) -> list[tuple[str, str]]:
    """Pieces marked "same", "del" or "ins", with long unchanged stretches cut short."""
    pieces = []
    for change, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change != "equal":
            pieces += [("del", " ".join(before[a:b])), ("ins", " ".join(after[c:d]))]
        elif b - a > 3 * _WORDS_AROUND:
            pieces.append(
                (
                    "same",
                    " ".join([*before[a : a + _WORDS_AROUND], "…", *before[b - _WORDS_AROUND : b]]),
                )
            )
        else:
            pieces.append(("same", " ".join(before[a:b])))
    return [piece for piece in pieces if piece[1]]
