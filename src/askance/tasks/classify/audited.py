"""An audit of class labels as a summary and as tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays
from askance.auditing.confusions import Confusions, MixedPair, mixed_pairs
from askance.auditing.experts import Expert
from askance.auditing.findings import ClassFindings
from askance.auditing.neighbours import Neighbours
from askance.auditing.pooling import Panel
from askance.auditing.statistics import class_statistics, expert_statistics
from askance.core.classes import Classes, spellings_in_data
from askance.core.inputs import Inputs
from askance.core.reviews import Remarks
from askance.core.summaries.audit import AuditSummary, Merge
from askance.core.summaries.common import Details, TableCells
from askance.digests import digest_of
from askance.scratch import pick
from askance.tasks.auditing import Audited
from askance.wordnet.hierarchy import Hierarchy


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
    overlaps: Mapping[frozenset[int], str]
    conflicts: int
    rule: str
    k: int
    notes: list[str]

    def __post_init__(self) -> None:
        self.given = pick(self.classes.titles, self.panel.given)
        self.rivals = pick(self.classes.titles, self.found.rivals)

    def summary(self, *, with_hashes: bool) -> AuditSummary:
        panel, titles = self.panel, self.classes.titles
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
            "merges": [
                Merge(a=titles[a], b=titles[b], inputs=len(rows))
                for a, b, rows in self.pairs
                if self.why_merge(a, b)
            ],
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
            "pairs": self.pair_table,
        }

    def details(self) -> Details:
        from askance.tasks.classify.shown import class_details

        return class_details(self)

    def remarks(self, row: int) -> Remarks:
        given, suggested = int(self.panel.given[row]), self.suggested_class(row)
        return {**self.common_remarks(row), "given": given, "suggested": suggested}

    @cached_property
    def missed(self) -> Array:
        return self.panel.consensus_misses(self.k)

    @cached_property
    def pairs(self) -> list[MixedPair]:
        return mixed_pairs(self.panel)

    def why_merge(self, a: int, b: int) -> str:
        """Say why two classes might better be one, if so. A part and its whole stay apart."""
        is_part = self.hierarchy.relation(a, b).endswith("part_of")
        return "" if is_part else self.overlaps.get(frozenset((a, b)), "")

    @cached_property
    def pair_table(self) -> TableCells:
        titles, given = self.classes.titles, self.panel.given
        return {
            "a": [titles[pair.a] for pair in self.pairs],
            "b": [titles[pair.b] for pair in self.pairs],
            "inputs": [len(pair.rows) for pair in self.pairs],
            "labelled_a": [int((given[pair.rows] == pair.a).sum()) for pair in self.pairs],
            "labelled_b": [int((given[pair.rows] == pair.b).sum()) for pair in self.pairs],
            "why_merge": [self.why_merge(pair.a, pair.b) for pair in self.pairs],
        }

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
