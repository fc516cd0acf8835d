"""From `askance fuzz`'s options, or a stored run's, to the oracle that tells a failure."""

import os
from pathlib import Path
from typing import Any

from askance.arrays import Array
from askance.backends.user_code import PluggedIn
from askance.core.classes import Classes, same_classes
from askance.core.probabilities import class_count, guess_in_words
from askance.core.records import Layout
from askance.core.summaries.fuzz import ReplaySettings
from askance.errors import AskanceError
from askance.fuzzing.oracles import Oracle, OwnOracle
from askance.inputs.classes import users_classes
from askance.jobs.fuzz.testbed import Testbed
from askance.scratch import pick
from askance.wordnet.relations import OVERLAPPING, find_relations
from askance.wordnet.senses import pick_senses


def settle_oracle(
    bed: Testbed,
    before: Array,
    tolerance: Any,
    classes: Classes | None,
    has_own_oracle: bool,
    layout: Layout | None,
) -> ReplaySettings:
    """Settle how this run judges, and record how it feeds the model."""
    settings: ReplaySettings = {
        "kind": bed.domain.name,
        "task": bed.task.name,
        "tolerance": bed.task.tolerances(before, tolerance, bed.domain, bed.notes),
        "are_logits": bed.info.gives_logits or bed.task.are_logits(before),
        "own_oracle": has_own_oracle,
    }
    if bed.task.has_classes and not bed.info.gives_logits and (guess := guess_in_words(before)):
        bed.notes.append(f"{bed.info.name}: {guess}")
    if layout is not None:
        settings["fields"] = layout.stored()
    if classes is not None:
        settings["overlaps"], settings["classes"] = _overlapping_classes(classes, bed, before)
    if (tokenising := bed.setup.feeding.tokenising) is None:
        settings["are_pixels"] = bed.setup.feeding.as_pixels
        settings["unanswerable"] = bed.setup.abstain
    else:
        settings["vocabulary"], settings["steps"] = tokenising.vocabulary.ids, tokenising.steps
        settings["padding"] = "left" if tokenising.pads_left else "right"
    return settings


def make_oracle(bed: Testbed, before: Array, settings: ReplaySettings, users: Any) -> Oracle:
    """Return the task's oracle; or the user's, with the task's to guide the search."""
    built_in = bed.task.oracle(before, settings, bed.info.classes)
    return built_in if users is None else OwnOracle(PluggedIn(users, "The oracle"), built_in)


def read_taxonomy(taxonomy: Any) -> Classes:
    """Read classes from a taxonomy's result or folder, or from anything that names them."""
    if hasattr(taxonomy, "synsets"):
        return Classes(taxonomy.names, [sense or "" for sense in taxonomy.synsets])
    is_run = (
        isinstance(taxonomy, str | os.PathLike)
        and Path(taxonomy).is_dir()
        and taxonomy != "imagenet"
    )
    return users_classes(Path(taxonomy) / "senses.csv" if is_run else taxonomy)


def _overlapping_classes(
    classes: Classes, bed: Testbed, before: Array
) -> tuple[list[list[int]], list[str]]:
    """Return the pairs of overlapping classes and all classes' names, in the model's order."""
    if not bed.task.has_classes or len(classes) != class_count(before):
        raise AskanceError(
            f"--taxonomy has {len(classes):,} classes, which are not this model's; give a "
            "classifier's own classes, in its order."
        )
    names = bed.info.classes or []
    order = same_classes(classes.names, names if len(names) == len(classes) else classes.names)
    relations = find_relations(pick_senses(classes.names, classes.synsets), by_name=False)
    pairs = [order[[a, b]].tolist() for a, b, relation, _ in relations if relation in OVERLAPPING]
    return pairs, pick(classes.titles, order.argsort())
