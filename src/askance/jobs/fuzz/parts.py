"""From `askance fuzz`'s options to originals, a space and an oracle."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from askance.arrays import Array
from askance.backends.pytorch.feeding.calling import users_code
from askance.backends.pytorch.loading.loading import anchored, load_function
from askance.core.classes import Classes, same_classes
from askance.core.inputs import Inputs
from askance.core.probabilities import class_count
from askance.coverage.observation import Observation
from askance.errors import AskanceError, choose, listing, split_names
from askance.fuzzing.ball import NORMS, Ball, feature_deviations
from askance.fuzzing.molecules import Molecules
from askance.fuzzing.oracles import AnswerOracle, ClassOracle, Oracle, OwnOracle, ValueOracle
from askance.fuzzing.space import Space
from askance.fuzzing.texts import Texts
from askance.inputs.classes import read_classes
from askance.jobs.fuzz.testbed import Testbed
from askance.runs.folder import read_summary, read_table
from askance.scratch import pick
from askance.wordnet.relations import OVERLAPPING, find_relations
from askance.wordnet.senses import pick_senses

_BUDGET_PER_ORIGINAL, _LEAST_BUDGET = 50, 2000
_TEXT_RADIUS, _IMAGE_RADIUS, _SERIES_RADIUS = 0.2, 0.05, 0.1


def make_space(
    bed: Testbed,
    inputs: Inputs,
    seen: Observation | None,
    norm: str,
    radius: float | None,
    bounds: Any,
    relative: bool,
) -> tuple[Space, dict[str, Any]]:
    """The space, and its settings as the summary records them."""
    if radius is not None and not 0 < radius < np.inf:
        raise AskanceError(f"--radius is {radius}; give a positive number.")
    items = inputs.items_at(np.arange(len(inputs)))
    if bed.kind == "smiles":
        return Molecules(np.array(items, object), bed.fits), {"radius": None}
    if bed.kind in ("text", "qa"):
        items = [item.question for item in items] if bed.kind == "qa" else items
        radius = radius or _TEXT_RADIUS
        return Texts(np.array(items, object), min(radius, 1)), {"radius": radius}
    looks_up_ids = any(isinstance(layer, nn.Embedding) for layer in bed.model.module.modules())
    if items.ndim < 2 or items.dtype == bool or (items.dtype.kind != "f" and looks_up_ids):
        raise AskanceError(
            f"{inputs.source} holds {items.dtype} of shape {items.shape}, which noise cannot be "
            "added to; give rows of numbers or, for token ids, the texts with --vocabulary."
        )
    norm, is_float = choose("--norm", norm, NORMS), items.dtype.kind == "f"
    widest = (
        (-np.inf, np.inf) if is_float else (np.iinfo(items.dtype).min, np.iinfo(items.dtype).max)
    )
    usual = widest if bed.kind == "series" else (0, 1 if is_float else 255)
    low, high = map(float, usual if bounds is None else bounds)
    steps = _real_steps(items, inputs.lengths, seen)
    real = items if steps is None else items[steps]
    if not (low < high and low - 1e-6 <= real.min() and real.max() <= high + 1e-6):
        raise AskanceError(
            f"{inputs.source} runs from {real.min():.4g} to {real.max():.4g}, outside the range "
            f"{low:g} to {high:g}; give its valid range with --range LO HI, or use --kind series."
        )
    if radius is None:
        relative = relative or bed.kind == "series" or not np.isfinite(high - low)
        radius = _SERIES_RADIUS if relative else _IMAGE_RADIUS * (high - low)
        radius *= float(np.sqrt(items[0].size) / 2) if norm == "l2" else 1
    unit = feature_deviations(items, steps) if relative else np.ones(())
    limits = max(low, widest[0]), min(high, widest[1])
    ball = Ball(items, inputs.lengths, radius, norm, limits, unit, bed.kind == "series", steps)
    valid = [bound if np.isfinite(bound) else None for bound in (low, high)]
    return ball, {"norm": norm, "radius": radius, "relative": relative, "range": valid}


def _real_steps(items: Array, lengths: Array | None, seen: Observation | None) -> Array | None:
    """By the lengths given, or else by the steps that the model itself masked or packed away."""
    if lengths is not None:
        return np.asarray(np.arange(items.shape[1]) < lengths[:, None])
    if seen is None or seen.steps > items.shape[1] or not np.isnan(seen.positive).any():
        return None
    real = ~np.isnan(seen.over(items.shape[1]).positive)
    padding = items[~real]
    # Padding is one value throughout; anything else means that the steps do not line up.
    return real if real.any(axis=1).all() and (padding == padding.flat[0]).all() else None


def settle_tolerances(bed: Testbed, before: Array, tolerance: Any) -> list[float] | None:
    """One per output, or None for a classifier."""
    if bed.model.task != "regress":
        return None
    if tolerance is None and bed.kind != "smiles":
        bed.notes.append("With no --tolerance, an output may move by half its standard deviation.")
        return [float(spread / 2 or 1) for spread in before.std(axis=0)]
    parts = split_names(tolerance) if isinstance(tolerance, str) else tolerance
    try:
        values = np.ravel(np.array(1 if parts is None else parts, float))
    except ValueError:
        values = np.empty(0)
    if not values.size or before.shape[1] % values.size or not (values > 0).all():
        raise AskanceError(
            f"--tolerance is {tolerance}, for {before.shape[1]} outputs; give one positive "
            "number, or one for each output or feature, with commas between."
        )
    return [min(float(value), 1e300) for value in np.resize(values, before.shape[1])]


def make_oracle(bed: Testbed, before: Array, settings: Mapping[str, Any], own: Any) -> Oracle:
    """`settings` are as failures.json keeps them."""
    built_in = AnswerOracle() if bed.kind == "qa" else _numeric_oracle(bed, before, settings)
    return built_in if own is None else OwnOracle(PluggedIn(own, "The oracle"), built_in)


def _numeric_oracle(bed: Testbed, before: Array, settings: Mapping[str, Any]) -> Oracle:
    tolerances = settings["tolerance"]
    if not np.isfinite(before.max(axis=1)).all():
        row = int(np.isfinite(before.max(axis=1)).argmin())
        raise AskanceError(f"The model's output is NaN or infinite for original {row}; drop it.")
    if tolerances is not None and len(tolerances) != before.shape[1]:
        raise AskanceError(
            f"The model has {before.shape[1]} outputs, but the run had {len(tolerances)}."
        )
    if tolerances is not None:
        return ValueOracle(np.array(tolerances))
    count, overlaps = class_count(before), settings.get("overlaps") or []
    if np.max(overlaps, initial=0) >= count:
        raise AskanceError(f"The model has {count} classes, fewer than the run's taxonomy.")
    named: Any = (
        names for names in (settings.get("classes"), bed.model.classes) if len(names or []) == count
    )
    return ClassOracle(settings["are_logits"], next(named, list(map(str, range(count)))), overlaps)


def read_taxonomy(given: Any) -> Classes:
    """From a taxonomy's result or folder, or from anything that names classes."""
    if hasattr(given, "synsets"):
        return Classes(given.names, [sense or "" for sense in given.synsets])
    is_run = isinstance(given, str | os.PathLike) and Path(given).is_dir() and given != "imagenet"
    return read_classes(Path(given) / "senses.csv" if is_run else given)


def overlapping_classes(classes: Classes, bed: Testbed, before: Array) -> dict[str, Any]:
    """The oracle's settings for them."""
    if bed.model.task != "classify" or len(classes) != class_count(before):
        raise AskanceError(
            f"--taxonomy has {len(classes):,} classes, which are not this model's; give a "
            "classifier's own classes, in its order."
        )
    names = bed.model.classes or []
    order = same_classes(classes.names, names if len(names) == len(classes) else classes.names)
    relations = find_relations(pick_senses(classes.names, classes.synsets), by_name=False)
    pairs = [order[[a, b]].tolist() for a, b, relation, _ in relations if relation in OVERLAPPING]
    return {"overlaps": pairs, "classes": pick(classes.titles, order.argsort())}


def riskiest(inputs: Inputs, ranking: Any, top: int) -> Inputs:
    """The first of a ranking's result or folder."""
    summary = ranking.summary if hasattr(ranking, "summary") else read_summary(Path(ranking))
    if summary["job"] != "rank":
        raise AskanceError(f"{ranking} holds no ranking; give the --out folder of askance rank.")
    if hasattr(ranking, "ids"):
        ids = ranking.ids[:top]
    else:
        ids = [row["id"] for row in read_table(Path(ranking) / "ranking.csv")[:top]]
    if summary["inputs"]["sha256"] != inputs.digest and not summary["settings"]["sample"]:
        note = "The ranking is of other inputs than these, and is matched by id alone."
        inputs = replace(inputs, notes=(*inputs.notes, note))
    row_of = {name: row for row, name in enumerate(inputs.ids)}
    if unknown := [name for name in ids if name not in row_of]:
        raise AskanceError(
            f"The ranking has the ids {listing(unknown)}, which {inputs.source} has not; "
            "fuzz the inputs that were ranked."
        )
    return inputs.take(np.array([row_of[name] for name in ids]))


class PluggedIn:
    """A function of the user's, or `file.py:function`, which a worker loads for itself."""

    def __init__(self, given: Any, what: str) -> None:
        self._given, self._what = anchored(given), what
        self._function = given if callable(given) else load_function(str(given))

    def __reduce__(self) -> tuple[Any, ...]:
        return PluggedIn, (self._given, self._what)

    def __call__(self, *arguments: Any) -> Any:
        with users_code(self._what):
            return self._function(*arguments)


def within_budget(
    bed: Testbed, budget: int | None, originals: Inputs, known: Inputs | None, seed: int
) -> tuple[int, Inputs, Inputs | None]:
    """Running the originals and the reference counts too, and must leave room for a search."""
    if budget is None:
        return (
            max(_LEAST_BUDGET, _BUDGET_PER_ORIGINAL * len(originals)) + len(known or []),
            originals,
            known,
        )
    if len(originals) > budget // 2:
        bed.notes.append(
            f"The budget is too small for {len(originals):,} originals, "
            f"so {max(1, budget // 10):,} were drawn at random."
        )
        originals = originals.sample(max(1, budget // 10), seed)
    if known is not None and len(known) > budget // 5:
        bed.notes.append(
            "Calibration counts against the budget, so it was held to a fifth of that; "
            "to spare it, pass a cover run as --thresholds."
        )
        known = known.sample(max(1, budget // 5), seed)
    if len(originals) + len(known or []) >= budget:
        raise AskanceError(f"--budget is {budget}, which leaves nothing to search with; raise it.")
    return budget, originals, known
