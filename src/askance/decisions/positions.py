"""Checks on decisions that can find their rows only by row number."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from askance.arrays import Array, sample_rows
from askance.core.fingerprints import Likeness
from askance.core.inputs import Inputs
from askance.core.judgements import Judgements
from askance.decisions.rows import Rows
from askance.digests import digest_of
from askance.errors import AskanceError
from askance.modalities.array import inputs_without_items

# Other reviewers may have corrected some labels since.
_LEAST_SAME_LABELS = 0.75
# A file does not say how large its run's --sample was, so these sizes are tried.
_SAMPLE_SIZES = (*range(1, 1000), *range(1000, 10_000, 50), *range(10_000, 100_001, 2500))


def check_positions(file: Judgements, rows: Rows, seed: int) -> None:
    """Refuse where there is a sign that the rows are not those that were judged."""
    if not (rows.go_by_position and file.by_id):
        return
    if file.outline is not None:
        fault = _against_outline(file, rows)
    elif file.review_id is not None and _has_review_id(file, rows, seed):
        return
    else:
        fault = _shift_by_removal(file, rows)
    if fault:
        raise AskanceError(
            f"{file.source} goes by row numbers here, but {fault}; give the data as it was when it "
            "was judged, and not a corrected copy."
        )
    if file.outline is None and file.review_id is not None and _could_tell(file, rows):
        raise AskanceError(
            f"{file.source} goes by row numbers, and was not made on {rows.source} as it is now; "
            "give the data as it was when it was judged, and the --seed of a run that took a "
            "--sample. If this is that data, and the run saw it in another form, delete the line "
            '"subject" from that file.'
        )


def review_id_of(job: str, inputs_hash: str) -> str:
    """Name a job on one set of inputs. The review page stores its decisions under this name."""
    return digest_of([job, inputs_hash])[:16]


def audited_hash(inputs: Inputs) -> str:
    return digest_of([inputs.digest, inputs.labels or inputs.answers or inputs.label_lists])


def _against_outline(file: Judgements, rows: Rows) -> str | None:
    assert file.outline is not None
    if (count := file.outline.rows) != len(rows.ids):
        return f"{count:,} rows were judged, and {rows.source} has {len(rows.ids):,}"
    pairs = [
        (then.casefold(), now.casefold())
        for row, then in file.outline.labels.items()
        if rows.labels and str(row) not in file.by_id and (now := rows.labels[row])
    ]
    is_spelled_alike = {then for then, _ in pairs} & {now for _, now in pairs}
    same = sum(then == now for then, now in pairs)
    if is_spelled_alike and same < _LEAST_SAME_LABELS * len(pairs):
        return f"{rows.source} has other labels than the data that was judged"
    return None


def _shift_by_removal(file: Judgements, rows: Rows) -> str | None:
    """Look for a sign that this file's removals were applied already, which moves later rows up."""
    if not rows.labels or not any(said.remove for said in file.by_id.values()):
        return None
    spellings = {label.casefold() for label in rows.labels if label}
    for name, said in file.by_id.items():
        row = rows.index.find(name)
        now = None if row is None else rows.labels[row]
        if now and said.given and said.given[0].casefold() in spellings - {now.casefold()}:
            return f"the id {name} had the label {said.given[0]!r} when it was judged, not {now!r}"
    return None


def _is_audits(file: Judgements) -> bool:
    return any(said.given for said in file.by_id.values())


def _could_tell(file: Judgements, rows: Rows) -> bool:
    """Tell whether `rows` holds all that went into the id of the file's review."""
    has_labels = bool(rows.labels or rows.answers)
    has_inputs = any(shown.likeness >= Likeness.SENTENCES for shown in rows.contents)
    return has_inputs and (has_labels or not _is_audits(file))


def _has_review_id(file: Judgements, rows: Rows, seed: int) -> bool:
    """Tell whether a job on `rows`, or on a sample of them, made the review of this file."""
    judged = [row for name in file.by_id if (row := rows.index.find(name)) is not None]
    if len(judged) < len(file.by_id):
        return False
    labels, answers = list(rows.labels or []) or None, list(rows.answers or []) or None
    bare = replace(inputs_without_items(rows.source, rows.ids), labels=labels, answers=answers)
    views = [
        replace(bare, modality=shown.modality, items=shown.items, lengths=shown.lengths)
        for shown in rows.contents
    ]
    for job, candidates in _candidates(rows):
        for size in [None, *(size for size in _SAMPLE_SIZES if size < len(candidates))]:
            if size is not None and size < len(judged):
                continue
            taken = candidates[sample_rows(len(candidates), size, seed)]
            if not np.isin(judged, taken).all():
                continue
            for inputs in (view.take(taken) for view in [*views, bare]):
                digest = inputs.digest if job == "rank" else audited_hash(inputs)
                if review_id_of(job, digest) == file.review_id:
                    return True
    return False


def _candidates(rows: Rows) -> Iterator[tuple[str, Array]]:
    """Yield each job with the rows that it draws from. An audit leaves out those with no label."""
    if targets := rows.labels or rows.answers:
        yield "audit", np.flatnonzero([bool(target) for target in targets])
    if rows.answers and [] in rows.answers:  # --unanswerable
        yield "audit", np.flatnonzero([answers is not None for answers in rows.answers])
    yield "rank", np.arange(len(rows.ids))
