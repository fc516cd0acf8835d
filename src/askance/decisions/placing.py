"""Finding the row that each of a file's decisions belongs to."""

from collections.abc import Mapping
from dataclasses import replace

from askance.core.fingerprints import Contents, Fingerprint, Likeness, overlap
from askance.core.judgements import Judgement, Judgements
from askance.decisions.matching import Prints, find_rows
from askance.decisions.positions import check_positions
from askance.decisions.rows import Rows
from askance.errors import AskanceError, listing

# At least this share of the judged data must be there, or this is other data.
_LEAST_FOUND = 0.5


def place(
    file: Judgements, rows: Rows, seed: int, *, skip_unknown: bool = False, any_data: bool = False
) -> Judgements:
    """Return `file` with each decision under the id that its row has in `rows`, or refuse it.

    Decisions go by their fingerprints where they have any and the data shows its inputs, and
    otherwise by id. `skip_unknown` leaves out an id that the data lacks, instead of refusing.
    `any_data` takes the rows that are found, however few.
    """
    prints = {name: mark for name, said in file.by_id.items() if (mark := _fingerprint(said))}
    notes, found = list(file.notes), dict[str, int]()
    if (compared := _by_content(file, prints, rows)) is None:
        check_positions(file, rows, seed)
        if prints and rows.go_by_position:
            notes.append(
                f"{rows.source} does not show the inputs of {file.source}, so they are matched by "
                "row number alone."
            )
        prints = {}
    else:
        contents, found = compared
        if not (any_data and found):
            _check_same_data(file, prints, found, contents, rows)
        notes += _unsure_copies(file, found, contents, rows)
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
    return Fingerprint.parse(said.fingerprint) or said.shown


def _by_content(
    file: Judgements, prints: Prints, rows: Rows
) -> tuple[Contents, dict[str, int]] | None:
    """Return the data's inputs, and the rows found among them; None if it shows no such inputs."""
    schemes = {mark.scheme for mark in prints.values()}
    # How much a column in which nothing is found must look like inputs, to count as other ones.
    least = Likeness.DISTINCT if rows.go_by_position else Likeness.SENTENCES
    least = Likeness.NAMED if file.has_labels_apart else least
    best: tuple[Contents, dict[str, int]] | None = None
    for contents in rows.contents if prints else []:
        if contents.scheme in schemes:
            found = find_rows(file, prints, contents, rows)
            is_comparable = found or contents.likeness >= least or contents.is_told_by_scheme
            if is_comparable and (best is None or len(found) > len(best[1])):
                best = contents, found
            if len(found) == len(prints):
                break
    return best


def _check_same_data(
    file: Judgements, prints: Prints, found: Mapping[str, int], contents: Contents, rows: Rows
) -> None:
    share = overlap(file.sketch, contents.sketch)
    if share is None:
        # A corrected copy lacks the removed rows, so only the others can tell.
        telling = [name for name in prints if not file.by_id[name].remove] or list(prints)
        named = {name: row for name in telling if (row := rows.index.find(name)) is not None}
        if not rows.go_by_position and any(found.get(n) == row for n, row in named.items()):
            telling = list(named)  # an id that is gone was deleted, and is no sign of other data
        share = sum(name in found for name in telling) / len(telling)
    if share < _LEAST_FOUND:
        raise AskanceError(
            f"{file.source} is about other data: {rows.source} has only {share:.0%} of the inputs "
            "that it was made on. Give that data, or a corrected copy of it. To join by id alone, "
            "pass a table of only id and label."
        )


def _unsure_copies(
    file: Judgements, found: Mapping[str, int], contents: Contents, rows: Rows
) -> list[str]:
    """Note the decisions that may be meant for another copy, as sorting can swap two copies."""
    unsure = []
    for name, row in found.items() if rows.go_by_position else []:
        given = {label.casefold() for label in file.by_id[name].given}
        if not given or rows.label_at(row) in given:
            continue
        if any(rows.label_at(t) in given for t in contents.rows_with(int(contents.hashes[row]))):
            unsure.append(rows.ids[row])
    if not unsure:
        return []
    return [
        f"The ids {listing(unsure, 20)} have copies that still have the label that was judged. "
        "If the data was sorted anew, those copies were meant; audit it again."
    ]


def _by_id(file: Judgements, names: list[str], rows: Rows, skip_unknown: bool) -> dict[str, int]:
    found = {name: row for name in names if (row := rows.index.find(name)) is not None}
    if not skip_unknown and (unknown := [name for name in names if name not in found]):
        raise AskanceError(
            f"{file.source} has the ids {listing(unknown)}, which {rows.lacking}; the ids of "
            f"{rows.source} look like {listing(rows.ids[:2])}. Give the data that was judged, and "
            "its --id."
        )
    return found
