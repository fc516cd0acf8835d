"""A run without its inputs' content, for a page that is to be forwarded."""

from copy import deepcopy
from typing import Any

# Any other detail may show an input, its id or an answer that quotes it.
_SAFE_DETAILS = ("branches", "by_radius", "curves", "gaps", "hits_by_step", "relations", "senses")
_SAFE_BUT_FOR_EXAMPLES = ("hard_classes", "pairs")


def redacted_summary(summary: Any) -> Any:
    """Drop what names a word, a cell or an id. Counts and the names of classes stay."""
    summary = deepcopy(summary) | {"understood": [], "fragile": []}
    summary["settings"].pop("template", None)
    slices = summary.get("slices") or []
    for number, found in enumerate(slices["found"] if isinstance(slices, dict) else slices, 1):
        found["description"] = f"the input is in group {number}"
    for number, moved in enumerate((summary.get("drift") or {}).get("moved", []), 1):
        moved["what"] = f"trait {number} of the {moved['family']} shows"
    if summary["notes"] and summary["job"] != "report":
        summary["notes"] = ["This run's cautions are left out, as they may quote its inputs."]
    return summary


def redacted_details(details: dict[str, Any]) -> dict[str, Any]:
    kept = {name: details[name] for name in _SAFE_DETAILS if name in details}
    for name in _SAFE_BUT_FOR_EXAMPLES:
        kept[name] = [row | {"examples": []} for row in details.get(name, [])]
    return kept
