"""Finding the row that each of a file's decisions belongs to."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from askance.decisions.fingerprints import UNREAD, Contents, Fingerprint, hash_text
from askance.decisions.positions import check_positions
from askance.decisions.rows import Rows
from askance.errors import AskanceError, listing
from askance.inputs.judgements import Judgement, Judgements

# Of a file's decisions, at least this share must find their rows, or this is other data.
_LEAST_FOUND = 0.5


def place(file: Judgements, rows: Rows, seed: int, *, skip_unknown: bool = False) -> Judgements:
    """Return `file` with each decision under the id that its row has in `rows`, or refuse it.

    Decisions go by their fingerprints where they have any and the data shows its inputs, and
    otherwise by id. `skip_unknown` leaves out an id that the data lacks, instead of refusing.
    """
    prints = {name: mark for name, said in file.by_id.items() if (mark := _fingerprint(said))}
    found = _by_content(file, prints, rows)
    if found is None:
        check_positions(file, rows, seed)
        prints, found = {}, {}
    else:
        _check_same_data(file, prints, found, rows)
    moved = [name for name, row in found.items() if rows.index.find(name) != row]
    if not (moved and rows.go_by_position):
        # A text that only stood in for a fingerprint may have been garbled by a spreadsheet.
        rest = [n for n in file.by_id if n not in found and not (n in prints and prints[n].copies)]
        found |= _by_id(file, rest, rows, skip_unknown)

    placed: dict[str, Judgement] = {}
    for name in filter(found.__contains__, file.by_id):
        said, new_name = file.by_id[name], rows.ids[found[name]]
        if placed.setdefault(new_name, said).right != said.right:
            raise AskanceError(
                f"{file.source} labels the id {new_name} again, differently; keep one row."
            )
    notes = list(file.notes)
    if moved:
        notes.append(
            f"{len(moved):,} rows of {file.source} have another id now, and were found by their "
            "content; by id, theirs would be labels of other inputs."
        )
    if lost := [name for name, said in file.by_id.items() if name not in found and said.is_decided]:
        notes.append(
            f"Left out {len(lost):,} rows of {file.source}, whose inputs {rows.source} no longer "
            f"has as they were judged: the ids {listing(lost, 20)}."
        )
    return replace(file, by_id=placed, notes=notes, is_verified=bool(prints))


def _fingerprint(said: Judgement) -> Fingerprint | None:
    """Return a decision's fingerprint. Files from before fingerprints may show the input itself."""
    if (written := Fingerprint.parse(said.fingerprint)) or said.shown is None:
        return written
    kind = "text" if isinstance(said.shown, str) else "qa"
    return Fingerprint(kind, hash_text(said.shown), copies=None)


def _by_content(
    file: Judgements, prints: Mapping[str, Fingerprint], rows: Rows
) -> dict[str, int] | None:
    """Return the rows that fingerprints find; None if the data shows nothing to compare with."""
    kinds = {mark.kind for mark in prints.values()}
    best: dict[str, int] | None = None
    for contents in rows.contents if prints else []:
        if contents.fingerprint_kind in kinds:
            found = _find(file, prints, contents, rows)
            is_comparable = found or not contents.is_guess or contents.kind == "array"
            if is_comparable and (best is None or len(found) > len(best)):
                best = found
            if len(found) == len(prints):
                break
    return best


def _find(
    file: Judgements, prints: Mapping[str, Fingerprint], contents: Contents, rows: Rows
) -> dict[str, int]:
    """Find each fingerprint's row. review/matching.js does the same in the page."""
    removed = defaultdict[tuple[int, int | None], list[int]](list)
    for name, mark in prints.items():
        if file.by_id[name].remove:
            removed[mark.hash, mark.copies].append(mark.copy)
    found = {}
    for name, mark in prints.items():
        twins, named = contents.rows_with(mark.hash), rows.index.find(name)
        fits = named is not None and int(contents.hashes[named]) in (mark.hash, UNREAD)
        gone = removed[mark.hash, mark.copies]
        if fits and (not rows.go_by_position or mark.copies is None or len(twins) == 0):
            row = named
        elif len(twins) == (mark.copies or 1):
            row = int(twins[mark.copy - 1])
        elif len(twins) > (mark.copies or 1):
            row = named if fits else None
        elif len(twins) + len(gone) == mark.copies and mark.copy not in gone:
            # These very decisions removed the other copies.
            row = int(twins[mark.copy - 1 - sum(copy < mark.copy for copy in gone)])
        else:
            row = None
        if row is not None:
            found[name] = row
    return found


def _check_same_data(
    file: Judgements, prints: Mapping[str, Fingerprint], found: Mapping[str, int], rows: Rows
) -> None:
    # A corrected copy lacks the removed rows, so only the others can tell.
    telling = [name for name in prints if not file.by_id[name].remove] or list(prints)
    missing = [name for name in telling if name not in found]
    if len(missing) > (1 - _LEAST_FOUND) * len(telling):
        raise AskanceError(
            f"{file.source} is about other data: {rows.source} lacks {len(missing):,} of the "
            f"{len(telling):,} inputs that were judged, such as the id {missing[0]}. Give the data "
            "that was judged, or a corrected copy of it. To join by id alone, pass a table of "
            "only id and label."
        )


def _by_id(file: Judgements, names: list[str], rows: Rows, skip_unknown: bool) -> dict[str, int]:
    found = {name: row for name in names if (row := rows.index.find(name)) is not None}
    if not skip_unknown and (unknown := [name for name in names if name not in found]):
        raise AskanceError(
            f"{file.source} has the ids {listing(unknown)}, which {rows.lacking}; the ids of "
            f"{rows.source} look like {listing(rows.ids[:2])}. Give the data that was judged, and "
            "its --id."
        )
    return found
