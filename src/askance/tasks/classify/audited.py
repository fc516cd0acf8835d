"""An audit of class labels as a summary, as tables, and as its pages show it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays
from askance.auditing.confusions import Confusions
from askance.auditing.experts import Expert
from askance.auditing.findings import KINDS, ClassFindings
from askance.auditing.neighbours import Neighbours
from askance.auditing.pooling import Panel
from askance.auditing.senses import describe_senses
from askance.auditing.statistics import class_statistics, expert_statistics
from askance.core.classes import Classes, spellings_in_data
from askance.core.inputs import Inputs
from askance.core.previews import Preview
from askance.core.reviews import Remarks
from askance.core.summaries.audit import AuditSummary
from askance.core.summaries.common import Details, TableCells
from askance.digests import digest_of
from askance.modalities.catalogue import modality_of
from askance.scratch import pick
from askance.tasks.auditing import Audited
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.lexicon import synset

_FIRST_FINDINGS = 60
_FINDINGS_PER_KIND = 12
_SHOWN_ANSWERS = 3
_SHOWN_ROWS = 25


@dataclass(kw_only=True)
class AuditedClasses(Audited):
    inputs: Inputs = field()
    classes: Classes = field()
    hierarchy: Hierarchy
    experts: list[Expert]
    panel: Panel
    found: ClassFindings = field()
    neighbours: Neighbours | None = field()
    confusions: Confusions
    conflicts: int
    rule: str
    k: int
    notes: list[str]

    def __post_init__(self) -> None:
        self.given = pick(self.classes.titles, self.panel.given)
        self.rivals = pick(self.classes.titles, self.found.rivals)

    def summary(self, *, with_hashes: bool) -> AuditSummary:
        panel = self.panel
        digests = [
            e.digest or digest_of([e.values, e.listed]) if with_hashes else None
            for e in self.experts
        ]
        experts = expert_statistics(panel, self.hierarchy, self.k)
        for expert, digest in zip(experts, digests, strict=True):
            expert["sha256"] = digest
        disputed = np.any([opinion.misses(panel.given, 1) for opinion in panel.opinions], axis=0)
        return {
            "classes": len(self.classes),
            "classes_in_wordnet": sum(map(bool, self.hierarchy.synsets)),
            "experts": experts,
            "settings": {"rule": self.rule, "top_k": self.k},
            "kinds": self.kind_counts(),
            "consensus_misses": int(self.missed.sum()),
            "consensus_misses_found": int(
                (np.array(self.found.kinds) != "fine")[self.missed].sum()
            ),
            "any_expert_disagrees": int(disputed.sum()),
            "conflicting_duplicates": self.conflicts,
            "notes": self.notes,
        }

    def evidence(self) -> Arrays:
        opinions = self.panel.opinions
        return {"lead": self.panel.lead} | {o.name: np.log(o.given_chance + 1e-3) for o in opinions}

    def suggested_class(self, row: int) -> int:
        is_fine = self.found.kinds[row] == "fine"
        return int((self.panel.given if is_fine else self.found.rivals)[row])

    def tables(self, main: TableCells) -> dict[str, TableCells]:
        order, opinions = self.order, self.panel.opinions
        given, suggested = self.panel.given[order], list(map(self.suggested_class, order.tolist()))
        findings = main | {
            "given_class": given.tolist(),
            "suggested_class": suggested,
            "consensus_miss": self.missed[order].astype(int).tolist(),
            **{f"entropy_{n}": _cells(o.entropy[order]) for n, o in enumerate(opinions, 1)},
        }
        # `apply` needs the classes as the data spells them.
        if (labels := spellings_in_data(self.classes, self.inputs.labels or [])) != list(
            self.classes.titles
        ):
            findings["given_label"] = pick(labels, given)
            findings["suggested_label"] = pick(labels, np.array(suggested))
        return {
            "findings": findings,
            "classes": self.class_table,
            "confusions": self.confusion_table,
        }

    def details(self) -> Details:
        return _details(self)

    def remarks(self, row: int) -> Remarks:
        given, suggested = int(self.panel.given[row]), self.suggested_class(row)
        return {**self.common_remarks(row), "given": given, "suggested": suggested}

    @cached_property
    def missed(self) -> Array:
        return self.panel.consensus_misses(self.k)

    @cached_property
    def class_table(self) -> TableCells:
        """The columns of classes.csv, with the most consensus misses first."""
        figures = class_statistics(self.panel, np.array(self.found.kinds) != "fine", self.k)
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
    def confusion_table(self) -> TableCells:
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


def _details(audited: AuditedClasses) -> Details:
    kinds = np.array(audited.found.kinds)[audited.order]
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
                "entropy": float(opinion.entropy[row]),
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
        "consensus_miss": bool(audited.missed[row]),
        "experts": experts,
    }
