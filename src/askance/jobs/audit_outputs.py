"""An audit's tables, and what its report shows beyond the summary."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.inputs.classes import Classes
from askance.inputs.records import Inputs, pick
from askance.jobs.previews import preview
from askance.jobs.taxonomy import describe_senses
from askance.labels.confusions import Confusions
from askance.labels.findings import KINDS, Findings
from askance.labels.pooling import Panel
from askance.labels.statistics import class_statistics
from askance.runs.folder import write_table
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.lexicon import synset

_FIRST_FINDINGS = 60
_FINDINGS_PER_KIND = 12
_SHOWN_ANSWERS = 3
_SHOWN_ROWS = 25


@dataclass(frozen=True)
class Audited:
    inputs: Inputs
    classes: Classes
    hierarchy: Hierarchy
    panel: Panel
    findings: Findings
    confusions: Confusions
    order: Array
    k: int

    @cached_property
    def missed(self) -> Array:
        return self.panel.consensus_misses(self.k)

    @cached_property
    def class_table(self) -> dict[str, list[Any]]:
        """Hardest first, by consensus misses as in the paper."""
        figures = class_statistics(self.panel, np.array(self.findings.kinds) != "fine", self.k)
        order = np.lexsort(
            (figures["accuracy"], -figures["suspects"], -figures["consensus_misses"])
        )
        ends = self.confusions.given[::-1].tolist(), self.confusions.predicted[::-1].tolist()
        taken_for = dict(zip(ends[0], pick(self.classes.titles, np.array(ends[1])), strict=True))
        return {
            "class": order.tolist(),
            "name": pick(self.classes.titles, order),
            "synset": [sense or "" for sense in pick(self.hierarchy.synsets, order)],
            **{name: _cells(values[order]) for name, values in figures.items()},
            "most_taken_for": [taken_for.get(number, "") for number in order.tolist()],
        }

    @cached_property
    def confusion_table(self) -> dict[str, list[Any]]:
        given, predicted = self.confusions.given, self.confusions.predicted
        return {
            "given": pick(self.classes.titles, given),
            "predicted": pick(self.classes.titles, predicted),
            "count": self.confusions.counts.tolist(),
            "relation": list(map(self.hierarchy.relation, given.tolist(), predicted.tolist())),
            "rate": _cells(self.confusions.rates),
            "given_class": given.tolist(),
            "predicted_class": predicted.tolist(),
        }


def _cells(values: Array) -> list[Any]:
    rounded = values if values.dtype.kind in "iub" else values.astype(float).round(4)
    return [None if value != value else value for value in rounded.tolist()]


def write_audit_tables(folder: Path, audited: Audited) -> None:
    order, findings, titles = audited.order, audited.findings, audited.classes.titles
    given, suggested = audited.panel.given[order], findings.suggested[order]
    opinions = audited.panel.opinions
    columns = {
        "id": pick(audited.inputs.ids, order),
        "score": findings.scores[order].tolist(),
        "kind": pick(findings.kinds, order),
        "given": pick(titles, given),
        "suggested": pick(titles, suggested),
        "reason": pick(findings.reasons, order),
        "given_class": given.tolist(),
        "suggested_class": suggested.tolist(),
        "consensus_miss": audited.missed[order].astype(int).tolist(),
        **{f"entropy_{n}": _cells(o.entropy[order]) for n, o in enumerate(opinions, 1)},
    }
    write_table(folder / "findings.csv", columns)
    write_table(folder / "classes.csv", audited.class_table)
    write_table(folder / "confusions.csv", audited.confusion_table)


def audit_details(audited: Audited) -> dict[str, Any]:
    kinds = np.array(audited.findings.kinds)[audited.order]
    places = np.flatnonzero(kinds != "fine")
    later = places[_FIRST_FINDINGS:]
    chosen = {"first": places[:_FIRST_FINDINGS]}
    chosen |= {kind: later[kinds[later] == kind][:_FINDINGS_PER_KIND] for kind in KINDS}
    # Each class is illustrated by the input that the experts doubt least.
    sure = audited.order[kinds == "fine"]
    examples = dict(zip(audited.panel.given[sure].tolist(), sure.tolist(), strict=True))
    confusions = _head(audited.confusion_table)
    for row in confusions:
        row["shared_kind"] = audited.hierarchy.shared_kind(
            row["given_class"], row["predicted_class"]
        )
    return {
        "findings": {
            name: [_card(audited, place, examples) for place in part.tolist()]
            for name, part in chosen.items()
        },
        "hard_classes": _head(audited.class_table),
        "confusions": confusions,
        "branches": audited.hierarchy.branches(),
        "senses": describe_senses(audited.classes, audited.hierarchy.synsets),
    }


def _head(table: dict[str, list[Any]]) -> list[dict[str, Any]]:
    rows = zip(*(cells[:_SHOWN_ROWS] for cells in table.values()), strict=True)
    return [dict(zip(table, row, strict=True)) for row in rows]


def _card(audited: Audited, place: int, examples: dict[int, int]) -> dict[str, Any]:
    row, titles, findings = int(audited.order[place]), audited.classes.titles, audited.findings

    def described(number: int) -> dict[str, Any]:
        sense, example = audited.classes.synsets[number], examples.get(number)
        shown = {} if example is None else preview(audited.inputs, example, None, 0, side=112)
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
                "entropy": float(opinion.entropy[row]),
            }
        )
    return preview(audited.inputs, row, None, 600, side=288) | {
        "place": place + 1,
        "score": float(findings.scores[row]),
        "kind": findings.kinds[row],
        "given": described(int(audited.panel.given[row])),
        "suggested": described(int(findings.suggested[row])),
        "reason": findings.reasons[row],
        "consensus_miss": bool(audited.missed[row]),
        "experts": experts,
    }
