"""Taking people's earlier decisions into an audit: those rows are settled, and the rest learn."""

from collections import Counter

import numpy as np
from scipy.special import expit, logit, softmax

from askance.arrays import Array
from askance.auditing.findings import WORTH_A_LOOK
from askance.core.judgements import Judgements
from askance.core.summaries.audit import JudgedSummary
from askance.decisions.merging import merge
from askance.labelling.learning import posterior_mode
from askance.tasks.auditing import Audited
from askance.tasks.editing import TargetCells
from askance.tasks.task import Task

# Prior deviations in log-odds. The first count was either about right, or far off.
_SHIFTS = {0.1: 0.85, 3.0: 0.15}
_LOCAL_SHIFT, _TREND, _PATTERN = 0.7, 0.5, 1.0
_REACH, _MOST_PATTERNS = 1.0, 30


def take_decisions(
    files: list[Judgements], audited: Audited, task: Task, review_id: str, notes: list[str]
) -> JudgedSummary:
    """Change the findings of `audited`. `review_id` is that of a review of these very labels."""
    inputs, found = audited.inputs, audited.found
    cells = inputs.answers or inputs.label_lists or inputs.labels or []
    editor = task.editor(TargetCells(inputs.ids, cells, None, False), audited.classes)
    merged = merge(files, editor.meaning, is_undone_by_dispute=True)
    notes += merged.notes()
    wrong, is_corrected = (
        dict[int, bool](),
        any(f.review_id not in (None, review_id) for f in files),
    )
    for row, said in enumerate(map(merged.by_id.get, inputs.ids)):
        if said is None or not said.is_decided:
            continue
        before = editor.read(row) or []
        after = None if said.right is None else editor.spell(said.right, said.class_name)
        wrong[row] = after is None or not editor.confirms(said, before, after)
        is_corrected |= any(editor.spell([label])[0] not in before for label in said.given[:1])
    if is_corrected:
        notes.append(
            "The labels have changed since some were judged, so the order learns nothing from "
            "those decisions. For that, audit the data as it was, and apply them all at the end."
        )
    elif wrong:
        _revise(audited, _learned(audited, np.array(list(wrong)), np.array([*wrong.values()])))
    for row, is_wrong in wrong.items():
        found.scores[row], found.kinds[row] = 0, "fine"
        verdict = f"wrong ({merged.by_id[inputs.ids[row]].in_words()})" if is_wrong else "right"
        found.reasons[row] = f"Already judged {verdict}."
    has_learned = bool(wrong) and not is_corrected
    return {"count": len(wrong), "wrong": sum(wrong.values()), "has_learned": has_learned}


def _learned(audited: Audited, rows: Array, wrong: Array) -> Array:
    """Fit the chance of a wrong label to the verdicts, overall and for each common confusion."""
    default = logit(np.clip(audited.found.scores, 1e-9, 1 - 1e-9))
    # Most of what the verdicts show holds only among labels as suspect as theirs.
    near = expit(2 * (default - np.percentile(default[rows], 5) + _REACH))
    columns = [np.ones(len(default)), _LOCAL_SHIFT * near]
    for values in (default, *audited.evidence().values()):
        seen = values[rows]
        within = np.clip(values, seen.min(), seen.max()) - seen.mean()
        columns.append(_TREND * near * within / max(seen.std(), 1))
    patterns = list(zip(audited.given, audited.rivals, strict=True))
    for common, _ in Counter(patterns[row] for row in rows).most_common(_MOST_PATTERNS):
        columns.append(_PATTERN * near * np.array([pattern == common for pattern in patterns]))
    features, shifts, evidences = np.column_stack(columns), [], []
    for deviation, belief in _SHIFTS.items():
        features[:, 0] = deviation
        weights, evidence = posterior_mode(features[rows], default[rows], wrong)
        shifts.append(features @ weights)
        evidences.append(evidence + np.log(belief))
    return np.asarray(expit(default + softmax(evidences) @ np.array(shifts)))


def _revise(audited: Audited, scores: Array) -> None:
    found = audited.found
    is_cleared = (scores < 1 / WORTH_A_LOOK) & (found.scores >= 1 / WORTH_A_LOOK)
    is_cleared &= np.array(found.kinds) != "fine"
    for row in np.flatnonzero(is_cleared | (scores >= 0.5) & (found.scores < 0.5)).tolist():
        if is_cleared[row]:
            found.kinds[row] = "fine"
            found.reasons[row] += " But most such labels were judged right."
        else:
            has_rival = audited.rivals[row] != audited.given[row]
            found.kinds[row] = "wrong_label" if has_rival else "unclear_input"
            found.reasons[row] += " Most such labels were judged wrong."
    if found.of_rival is not None:
        found.of_rival = found.of_rival * scores / np.maximum(found.scores, 1e-300)
    found.scores = scores
