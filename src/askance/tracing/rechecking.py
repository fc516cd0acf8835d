"""Running a model again on changed inputs. The outputs are kept in the inputs' own store."""

from pathlib import Path

from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.modalities.catalogue import modality_of
from askance.runs.store import is_finished, open_store
from askance.tasks.catalogue import task_of
from askance.tracing.filling import Runner


def recheck_roles(outputs: Outputs) -> tuple[str, ...]:
    """Name each recheck that the task and the modality allow. Only a store can have any."""
    if outputs.folder is None or not task_of(outputs).is_rechecked:
        return ()
    return modality_of(outputs.inputs).recheck_roles


def run_rechecks(
    runner: Runner, outputs: Outputs, parent: Path, settings: ModelSettings
) -> list[Outputs]:
    if not (roles := recheck_roles(outputs)):
        return []
    changed = modality_of(outputs.inputs).rechecks(outputs.inputs, task_of(outputs).focus(outputs))
    return [
        runner.outputs(role, inputs, settings.without_traces(), parent)
        for role, inputs in zip(roles, changed, strict=True)
    ]


def stored_rechecks(outputs: Outputs) -> list[Outputs]:
    """Open the rechecks inside a store, unless any of them is missing."""
    if outputs.folder is None:
        return []
    found = []
    for role in recheck_roles(outputs):
        folder = next(filter(is_finished, sorted(outputs.folder.glob(f"{role}-*"))), None)
        store = None if folder is None else open_store(folder).with_ids(outputs.inputs.ids)
        if store is None:
            return []
        found.append(store)
    return found
