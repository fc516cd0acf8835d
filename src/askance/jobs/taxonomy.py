"""`askance taxonomy`."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from askance.auditing.senses import describe_senses
from askance.core.summaries.audit import TaxonomySummary
from askance.core.summaries.common import Details, TableCells
from askance.digests import digest_of
from askance.errors import check_count, listing
from askance.inputs.classes import users_classes
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import Result, finishing
from askance.runs.folder import make_summary, run_folder, write_table
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.lexicon import synset
from askance.wordnet.relations import RELATIONS, find_relations
from askance.wordnet.senses import pick_senses

_SENSES = "senses.csv"
_SHOWN_PER_RELATION = 200


class ClassRelation(NamedTuple):
    """Two related classes.

    `a` and `b` are synset ids. Where there is a direction, `a` is the ancestor or the part.
    """

    a: str
    b: str
    relation: str
    evidence: str
    a_name: str
    b_name: str


@dataclass(frozen=True)
class Taxonomy(Result):
    """What WordNet says of a set of classes.

    Attributes:
        synsets: The sense of each of `names`; None outside WordNet.
        relations: The rows of `relations.csv`, strongest relations first.
    """

    names: list[str]
    synsets: list[str | None]
    relations: list[ClassRelation]
    summary: TaxonomySummary
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Taxonomy of {len(self.names):,} classes: {len(self.relations):,} relations>"

    def to_dict(self) -> TableCells:
        return {name: [getattr(e, name) for e in self.relations] for name in ClassRelation._fields}


@with_plain_keywords
def taxonomy(
    classes: Any,
    *,
    by_name: bool = False,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
) -> Taxonomy:
    """Find the classes that WordNet relates, from their names alone.

    Args:
        classes: Class names or synset ids: a file, a list or "imagenet".
        by_name: Also relate every other sense of each name, as docs/taxonomy.md describes.
        out: The folder for the report and the tables. Without it, nothing is kept.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        seed: Unused, as nothing here is random. Every job takes it.
    """
    check_count("--seed", seed, 0)
    listed = users_classes(classes)
    synsets = pick_senses(listed.names, listed.synsets)
    relations = [
        ClassRelation(
            str(synsets[a]), str(synsets[b]), relation, evidence, listed.titles[a], listed.titles[b]
        )
        for a, b, relation, evidence in find_relations(synsets, by_name=by_name)
    ]
    counts = Counter(entry.relation for entry in relations)
    outside = [name for name, sense in zip(listed.names, synsets, strict=True) if sense is None]
    notes = [f"Outside WordNet, so related to nothing: {listing(outside, 20)}."] if outside else []
    content: TaxonomySummary = {
        "inputs": {
            "source": str(classes) if isinstance(classes, str | os.PathLike) else "a list",
            "count": len(listed),
            "sha256": digest_of([listed.names, listed.synsets]),
        },
        "classes_in_wordnet": len(listed) - len(outside),
        "relations": {relation: counts[relation] for relation in RELATIONS},
        "settings": {"by_name": by_name, "seed": int(seed)},
        "notes": notes,
    }
    result = Taxonomy(listed.names, synsets, relations, make_summary("taxonomy", content))
    if out is None:
        return result
    with run_folder(out, "taxonomy", overwrite, reads=[classes]) as run:
        senses = {
            "name": listed.names,
            "synset": [sense or "none" for sense in synsets],
            "definition": [synset(sense).definition if sense else "" for sense in synsets],
        }
        details: Details = {
            "relations": {
                name: [e._asdict() for e in relations if e.relation == name][:_SHOWN_PER_RELATION]
                for name in RELATIONS
            },
            "branches": Hierarchy(synsets).branches(),
            "senses": describe_senses(listed, synsets),
        }
        is_edited_in_place = bool(run.inputs_among([_SENSES]))
        with finishing(run, result.summary, details, staying=[_SENSES]) as draft:
            write_table(draft / "relations.csv", result.to_dict())
            if not is_edited_in_place:
                write_table(draft / _SENSES, senses)
    return replace(result, out=run.folder)
