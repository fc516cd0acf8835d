"""review.html, the only page with a script."""

import base64
import hashlib
from importlib import resources
from typing import Any

from markupsafe import Markup

from askance.core.reviews import Review
from askance.pages.conclusions.catalogue import conclusion_of
from askance.pages.conclusions.labels import worth_checking
from askance.tasks.catalogue import task_of_review

# One script, in this order, since the page allows only a script whose hash it names.
_SCRIPT = (
    *("data", "matching", "storage", "files", "view", "card", "progress"),
    *("pictures", "grid", "correcting", "deciding"),
)
_FEW, _RISKIEST = 20, 100


def review_content(review: Review, summary: Any) -> dict[str, object]:
    """Return what the template needs."""
    parts = resources.files("askance.pages") / "templates" / "review"
    script = "\n".join((parts / f"{part}.js").read_text("utf-8") for part in _SCRIPT)
    return {
        "review": review | {"rows": [r for r in review["rows"] if not r.get("has_no_room")]},
        "task": task_of_review(review),
        "conclusion": conclusion_of(summary),
        "goal": _goal(summary),
        "script": Markup(script),
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }


def _goal(summary: Any) -> int:
    """Return how many of the first rows the progress bar counts."""
    if summary["job"] == "audit":
        return worth_checking(summary) or _FEW
    return int(summary["selected"]["count"]) if summary["selected"] else _RISKIEST
