"""What the report on class labels shows: findings, and examples of each class and pair."""

from typing import Any

import numpy as np

from askance.arrays import Array
from askance.auditing.findings import KINDS
from askance.auditing.senses import describe_senses
from askance.core.previews import Preview
from askance.core.summaries.common import Details, TableCells
from askance.modalities.catalogue import modality_of
from askance.scratch import pick
from askance.tasks.classify.audited import AuditedClasses
from askance.wordnet.lexicon import synset

_FIRST_FINDINGS, _FINDINGS_PER_KIND = 60, 12
_SHOWN_ANSWERS, _SHOWN_ROWS, _SHOWN_PAIRS, _EXAMPLES = 3, 25, 12, 6


def class_details(audited: AuditedClasses) -> Details:
    kinds = np.array(audited.found.kinds)[audited.order]
    places = np.flatnonzero(kinds != "fine")
    later = places[_FIRST_FINDINGS:]
    chosen = {"first": places[:_FIRST_FINDINGS]}
    chosen |= {kind: later[kinds[later] == kind][:_FINDINGS_PER_KIND] for kind in KINDS}
    # Each class is illustrated by the input that the experts doubt least.
    sure = audited.order[kinds == "fine"]
    examples = dict(zip(audited.panel.given[sure].tolist(), sure.tolist(), strict=True))
    classes = _head(audited.class_table)
    for row in classes:
        row["examples"] = _examples(audited, np.flatnonzero(audited.panel.given == row["class"]))
    return {
        "findings": {
            name: [_card(audited, place, examples) for place in part.tolist()]
            for name, part in chosen.items()
        },
        "hard_classes": classes,
        "pairs": _pairs(audited),
        "branches": audited.hierarchy.branches(),
        "senses": describe_senses(audited.classes, audited.hierarchy.synsets),
    }


def _pairs(audited: AuditedClasses) -> list[Details]:
    """Show the first pairs to merge, and the first of the others."""
    table = audited.pair_table
    to_merge = np.array(table["why_merge"], object) != ""
    places = [*np.flatnonzero(to_merge)[:_SHOWN_PAIRS], *np.flatnonzero(~to_merge)[:_SHOWN_PAIRS]]
    return [
        {name: cells[place] for name, cells in table.items()}
        | {"examples": _examples(audited, audited.pairs[place].rows)}
        for place in places
    ]


def _examples(audited: AuditedClasses, rows: Array) -> list[Details]:
    """Show the most suspect of `rows`, with their label and the experts' answer."""
    panel, modality = audited.panel, modality_of(audited.inputs)
    first = rows[np.argsort(-audited.found.scores[rows], kind="stable")[:_EXAMPLES]].tolist()
    return [
        {
            **modality.preview(audited.inputs, row, characters=150, side=128),
            "label": audited.given[row],
            "taken_for": audited.classes.titles[panel.rival[row]] if panel.lead[row] > 0 else None,
        }
        for row in first
    ]


def _head(table: TableCells) -> list[dict[str, Any]]:
    rows = zip(*(cells[:_SHOWN_ROWS] for cells in table.values()), strict=True)
    return [dict(zip(table, row, strict=True)) for row in rows]


def _card(audited: AuditedClasses, place: int, examples: dict[int, int]) -> Details:
    row, titles, findings = int(audited.order[place]), audited.classes.titles, audited.found

    modality = modality_of(audited.inputs)

    def described(number: int) -> Details:
        sense, example = audited.classes.synsets[number], examples.get(number)
        shown: Preview = (
            {} if example is None else modality.preview(audited.inputs, example, side=112)
        )
        return {
            "name": titles[number],
            "definition": synset(sense).definition if sense else None,
            "example": shown if "picture" in shown else None,
        }

    experts = []
    for opinion in audited.panel.opinions:
        top = pick(titles, opinion.top_classes[row]), opinion.top_chances[row].tolist()
        experts.append(
            {
                "name": opinion.name,
                "answers": list(zip(*top, strict=True))[:_SHOWN_ANSWERS],
            }
        )
    return {
        **modality.preview(audited.inputs, row, characters=600, side=288),
        "place": place + 1,
        "score": float(findings.scores[row]),
        "kind": findings.kinds[row],
        "given": described(int(audited.panel.given[row])),
        "suggested": described(audited.suggested_class(row)),
        "reason": findings.reasons[row],
        "experts": experts,
    }
