"""An audit of class labels as a summary, as tables, and as its pages show it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.auditing.confusions import Confusions
from askance.auditing.experts import Expert
from askance.auditing.findings import KINDS, Findings
from askance.auditing.pooling import Panel
from askance.auditing.statistics import class_statistics, expert_statistics
from askance.core.classes import Classes
from askance.core.inputs import Inputs
from askance.core.measures import riskiest_first
from askance.decisions.rows import Rows
from askance.digests import digest_of
from askance.jobs.shared.previews import preview
from askance.jobs.shared.reviewing import MAX_ROWS, make_review
from askance.jobs.taxonomy import describe_senses
from askance.scratch import pick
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
    experts: list[Expert]
    panel: Panel
    findings: Findings
    confusions: Confusions
    conflicts: int
    rule: str
    k: int
    notes: list[str]

    @cached_property
    def order(self) -> Array:
        return riskiest_first(self.findings.scores)

    def summary(self, hashes: bool) -> dict[str, Any]:
        """Hashing all predictions takes as long as auditing them, and only a kept run needs it."""
        panel, counts = self.panel, Counter(self.findings.kinds)
        digests = [
            e.digest or digest_of([e.values, e.listed]) if hashes else None for e in self.experts
        ]
        statistics = zip(expert_statistics(panel, self.hierarchy, self.k), digests, strict=True)
        disputed = np.any([opinion.misses(panel.given, 1) for opinion in panel.opinions], axis=0)
        return {
            "classes": len(self.classes),
            "classes_in_wordnet": sum(map(bool, self.hierarchy.synsets)),
            "experts": [{**figures, "sha256": digest} for figures, digest in statistics],
            "settings": {"rule": self.rule, "top_k": self.k},
            "kinds": {kind: counts[kind] for kind in KINDS},
            "consensus_misses": int(self.missed.sum()),
            "consensus_misses_found": int(
                (np.array(self.findings.kinds) != "fine")[self.missed].sum()
            ),
            "any_expert_disagrees": int(disputed.sum()),
            "conflicting_duplicates": self.conflicts,
            "notes": self.notes,
        }

    def in_order(self) -> dict[str, Any]:
        """The fields of the job's result."""
        order, findings, titles = self.order, self.findings, self.classes.titles
        return {
            "ids": pick(self.inputs.ids, order),
            "scores": findings.scores[order],
            "kinds": pick(findings.kinds, order),
            "given": pick(titles, self.panel.given[order]),
            "suggested": pick(titles, findings.suggested[order]),
            "reasons": pick(findings.reasons, order),
        }

    def tables(self, main: dict[str, Any]) -> dict[str, dict[str, Any]]:
        order, opinions = self.order, self.panel.opinions
        findings = main | {
            "given_class": self.panel.given[order].tolist(),
            "suggested_class": self.findings.suggested[order].tolist(),
            "consensus_miss": self.missed[order].astype(int).tolist(),
            **{f"entropy_{n}": _cells(o.entropy[order]) for n, o in enumerate(opinions, 1)},
        }
        return {
            "findings": findings,
            "classes": self.class_table,
            "confusions": self.confusion_table,
        }

    def details(self) -> dict[str, Any]:
        return _details(self)

    def review(self, summary: dict[str, Any], whole: Rows) -> dict[str, Any]:
        def about(row: int) -> dict[str, Any]:
            return {
                "score": round(float(self.findings.scores[row]), 4),
                "kind": self.findings.kinds[row],
                "given": int(self.panel.given[row]),
                "suggested": int(self.findings.suggested[row]),
                "reason": self.findings.reasons[row],
            }

        rows = self.order[:MAX_ROWS].tolist()
        return make_review(summary, self.inputs, whole, self.classes, rows, about)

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


def _details(audited: Audited) -> dict[str, Any]:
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
