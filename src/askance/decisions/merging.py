"""Joining several files of decisions. The later file holds, and every conflict is listed."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from askance.core.judgements import Judgement, Judgements
from askance.errors import listing

CONFLICTS = "conflicts.csv"


class Conflict(NamedTuple):
    """Two files' decisions on one input."""

    id: str
    earlier: str
    earlier_file: str
    later: str
    later_file: str


@dataclass
class Merged:
    """Decisions by id, in the order that they were made.

    Attributes:
        disagreements: What was said of each input on which one file holds several opinions.
        ids_by_source: For each file, the ids that it gives a label.
    """

    by_id: dict[str, Judgement] = field(default_factory=dict)
    conflicts: list[Conflict] = field(default_factory=list)
    disagreements: dict[str, list[str]] = field(default_factory=dict)
    ids_by_source: list[list[str]] = field(default_factory=list)
    file_notes: list[str] = field(default_factory=list)

    def notes(self) -> list[str]:
        notes = list(self.file_notes)
        if conflicts := self.conflicts:
            each = (f"{c.id} ({c.earlier}, then {c.later})" for c in conflicts)
            notes.append(
                f"Two files label {len({c.id for c in conflicts}):,} inputs differently, and the "
                f"later one holds: {listing(each, 20)}. {CONFLICTS} lists every conflict."
            )
        if disputed := self.disagreements:
            each = (f"{name} ({' / '.join(said)})" for name, said in disputed.items())
            are_labelled = any(self.by_id[name].is_decided for name in disputed)
            fate = "keep any label that they had" if are_labelled else "are left unlabelled"
            notes.append(
                f"Annotators disagree on {len(disputed):,} inputs, which {fate}: "
                f"{listing(each, 20)}."
            )
        return notes

    def conflict_rows(self) -> list[dict[str, str]]:
        return [conflict._asdict() for conflict in self.conflicts]

    def tables(self) -> dict[str, dict[str, list[str]]]:
        """Return conflicts.csv and disagreements.csv by column, where they have any row."""
        tables = {}
        if self.conflicts:
            columns = map(list, zip(*self.conflicts, strict=True))
            tables[CONFLICTS] = dict(zip(Conflict._fields, columns, strict=True))
        if self.disagreements:
            said = [" / ".join(labels) for labels in self.disagreements.values()]
            tables["disagreements.csv"] = {"id": list(self.disagreements), "labels": said}
        return tables


def merge(
    files: Iterable[Judgements],
    meaning: Callable[[Judgement], Hashable],
    *,
    is_undone_by_dispute: bool,
) -> Merged:
    """Join placed files.

    `meaning` is equal for two labels that differ only in their spelling. `is_undone_by_dispute`
    says whether a decision lapses when a later file holds several opinions on its input.
    """
    merged, deciders = Merged(), dict[str, str]()
    for file in files:
        for name, later in file.by_id.items():
            earlier = merged.by_id.get(name)
            if earlier and earlier.is_decided and later.is_decided:
                if _differ(earlier, later, meaning):
                    sides = earlier.in_words(), deciders[name], later.in_words(), file.source
                    merged.conflicts.append(Conflict(name, *sides))
            elif earlier and not earlier.is_decided:
                del merged.by_id[name]  # so that it takes its place in the order of deciding
            merged.by_id[name] = later if earlier is None else earlier.followed_by(later)
            if later.is_decided:
                deciders[name] = file.source
                merged.disagreements.pop(name, None)
            elif later.disputed:
                merged.disagreements[name] = list(later.disputed)
                if is_undone_by_dispute:
                    merged.by_id[name] = replace(merged.by_id[name], right=None, decision="skip")
        merged.ids_by_source.append([n for n, said in file.by_id.items() if said.right is not None])
        merged.file_notes += file.notes
    return merged


def _differ(first: Judgement, second: Judgement, meaning: Callable[[Judgement], Hashable]) -> bool:
    if first.remove or second.remove:
        return first.remove != second.remove
    return meaning(first) != meaning(second)
