"""Finding a fingerprint's row, also among rows with the same content.

The review page does the like in matching.js.
"""

from collections import defaultdict
from collections.abc import Mapping

from askance.core.fingerprints import UNREAD, Contents, Fingerprint
from askance.core.judgements import Judgement, Judgements
from askance.decisions.rows import Rows

# By the id that a decision has in its file.
Prints = Mapping[str, Fingerprint]


def find_rows(file: Judgements, prints: Prints, contents: Contents, rows: Rows) -> dict[str, int]:
    """Return the row of each fingerprint that has one."""
    removed = defaultdict[tuple[int, int | None], list[int]](list)
    for name, mark in prints.items():
        if file.by_id[name].remove:
            removed[mark.hash, mark.copies].append(mark.copy)
    found = {}
    for name, mark in prints.items():
        row = _find(name, file.by_id[name], mark, removed[mark.hash, mark.copies], contents, rows)
        if row is not None:
            found[name] = row
    taken = set(found.values())
    for name, mark in prints.items():
        # Of several copies one is left. It takes a new label, but a removal may be done already.
        said = file.by_id[name]
        if name in found or not said.right or len(twins := contents.rows_with(mark.hash)) != 1:
            continue
        row, given = int(twins[0]), [label.casefold() for label in said.given]
        if row not in taken and (not given or rows.label_at(row) in given):
            found[name] = row
            taken.add(row)
    return found


def _find(
    name: str, said: Judgement, mark: Fingerprint, gone: list[int], contents: Contents, rows: Rows
) -> int | None:
    """Return one fingerprint's row. `gone` are the copies of it that the same file removes."""
    twins, named = contents.rows_with(mark.hash), rows.index.find(name)
    fits = named is not None and int(contents.hashes[named]) in (mark.hash, UNREAD)
    if fits and (not rows.go_by_position or mark.copies is None or len(twins) == 0):
        return named
    if len(twins) > 1 and said.right and not rows.go_by_position:
        # A relabelled picture has moved, and may have passed its copies on the way.
        moved = (int(row) for row in twins if rows.label_at(row) == said.right[0].casefold())
        if (row := next(moved, None)) is not None:
            return row
    if len(twins) == (mark.copies or 1):
        return int(twins[mark.copy - 1])
    if len(twins) > (mark.copies or 1):
        return named if fits else None
    if len(twins) + len(gone) == mark.copies and mark.copy not in gone:
        return int(twins[mark.copy - 1 - sum(copy < mark.copy for copy in gone)])
    return None
