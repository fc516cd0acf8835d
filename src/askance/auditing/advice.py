"""How many labels are wrong, and what to do about them."""

from askance.auditing.findings import WORTH_A_LOOK, Findings
from askance.core.summaries.audit import Advice

_SURE_SUGGESTIONS = 0.9


def advise(found: Findings) -> Advice:
    """Sum up findings whose scores are chances."""
    scores, is_suspect = found.scores, found.scores >= 0.5
    worth = scores[scores >= 1 / WORTH_A_LOOK]
    right = None
    if is_suspect.any() and found.of_rival is not None:
        right = float(found.of_rival[is_suspect].mean())
    unreviewed = "relabel" if (right or 0) >= _SURE_SUGGESTIONS else "drop"
    return {
        "wrong_labels": float(scores.sum()),
        "review": len(worth),
        "review_finds": float(worth.sum()),
        "likely_wrong": int(is_suspect.sum()),
        "suggestions_right": right,
        "without_review": unreviewed if is_suspect.any() else "keep",
    }
