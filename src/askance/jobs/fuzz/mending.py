"""Telling the mutants that mend a wrong prediction from those that break a right one."""

from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.summaries.fuzz import ReplaySettings
from askance.core.text_metrics import answer_words, overlap_f1
from askance.fuzzing.outcome import Found
from askance.jobs.fuzz.testbed import Testbed
from askance.jobs.shared.logs import outputs_of_scores


def are_right(bed: Testbed, inputs: Inputs, outputs: Array, settings: ReplaySettings) -> list[Any]:
    """Return for each input whether `outputs` are right for it; None where it has no target."""
    task, verdicts = bed.task, dict[int, bool]()
    targets = task.targets(inputs)
    if task.marks_spans:  # as in the oracle, an answer is the same if it shares a word
        for row, answers in targets.items():
            said = answer_words(next(iter(outputs[row])))
            verdicts[row] = any(overlap_f1(said, answer_words(each)) for each in answers or [""])
    elif targets:
        scored = outputs_of_scores(task, inputs, outputs, bed.info.classes, settings["are_logits"])
        predictions = task.predictions(scored)
        assert predictions is not None
        found = task.judge(task.tolerating(predictions, settings["tolerance"]), targets)
        if isinstance(found, str):
            bed.notes.append(f"The labels are not used. {found}")
        else:
            verdicts = dict(zip(found.rows.tolist(), found.exact.tolist(), strict=True))
    return list(map(verdicts.get, range(len(inputs))))


def verdicts_on(
    bed: Testbed, originals: Inputs, before: Array, failures: list[Found], settings: ReplaySettings
) -> list[tuple[Any, Any]]:
    """Return for each failure whether the model is right on its original, and on its mutant."""
    if not failures:
        return []
    after = before.copy()
    for each in failures:
        after[each.owner] = each.outputs if after.dtype == object else np.nan_to_num(each.outputs)
    was, now = (are_right(bed, originals, outputs, settings) for outputs in (before, after))
    return [(was[each.owner], now[each.owner]) for each in failures]
