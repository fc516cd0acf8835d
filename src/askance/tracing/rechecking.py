"""Running a model again on changed inputs. The outputs are kept in the inputs' own store."""

from pathlib import Path

from askance.core.outputs import Traced
from askance.ranking.rechecks import changed_inputs
from askance.runs.store import is_finished, open_store
from askance.tracing.filling import Runner, TraceSettings

_ROLES = {"qa": ["recheck"], "image": ["recheck"], "text": ["first-half", "second-half"]}


def can_recheck(traced: Traced) -> bool:
    return traced.manifest.get("task") in ("qa", "classify") and traced.inputs.kind in _ROLES


def run_rechecks(
    runner: Runner, traced: Traced, parent: Path, settings: TraceSettings
) -> list[Traced]:
    if not can_recheck(traced):
        return []
    inputs = traced.inputs
    spans = traced.arrays["spans"][:, 0] if inputs.kind == "qa" else None
    return [
        runner.trace_under(parent, role, changed, settings.for_outputs())
        for role, changed in zip(_ROLES[inputs.kind], changed_inputs(inputs, spans), strict=True)
    ]


def stored_rechecks(traced: Traced) -> list[Traced]:
    """All of them, or none."""
    if traced.folder is None or not can_recheck(traced):
        return []
    found = []
    for role in _ROLES[traced.inputs.kind]:
        folder = next(filter(is_finished, sorted(traced.folder.glob(f"{role}-*"))), None)
        store = None if folder is None else open_store(folder).with_ids(traced.inputs.ids)
        if store is None:
            return []
        found.append(store)
    return found
