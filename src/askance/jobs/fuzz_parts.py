"""From `askance fuzz`'s options to a space, an oracle and a goal."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from torch import nn

from askance.arrays import Array
from askance.coverage.observation import Observation
from askance.errors import AskanceError, choose, listing, split_names
from askance.fuzzing.ball import NORMS, Ball, feature_deviations
from askance.fuzzing.molecules import Molecules
from askance.fuzzing.oracles import ClassOracle, Oracle, OwnOracle, ValueOracle
from askance.fuzzing.space import Space
from askance.fuzzing.texts import Texts
from askance.inputs.records import Inputs
from askance.jobs.testbed import Testbed
from askance.models.calling import users_code
from askance.models.loading import load_function
from askance.ranking.classifying import class_count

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
    if bed.kind == "text":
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
    if bed.model.task == "classify":
        return None
    if tolerance is None and bed.kind != "smiles":
        bed.notes.append("With no --tolerance, an output may move by half its standard deviation.")
        return [float(spread / 2 or 1) for spread in before.std(axis=0)]
    try:
        values = np.ravel(
            np.array(
                split_names(tolerance)
                if isinstance(tolerance, str)
                else 1
                if tolerance is None
                else tolerance,
                float,
            )
        )
    except ValueError:
        values = np.empty(0)
    if not values.size or before.shape[1] % values.size or not (values > 0).all():
        raise AskanceError(
            f"--tolerance is {tolerance}, for {before.shape[1]} outputs; give one positive "
            "number, or one for each output or feature, with commas between."
        )
    return [min(float(value), 1e300) for value in np.resize(values, before.shape[1])]


def make_oracle(
    bed: Testbed, before: Array, tolerances: list[float] | None, own: Any, are_logits: bool
) -> Oracle:
    if not np.isfinite(before.max(axis=1)).all():
        row = int(np.isfinite(before.max(axis=1)).argmin())
        raise AskanceError(f"The model's output is NaN or infinite for original {row}; drop it.")
    if tolerances is not None and len(tolerances) != before.shape[1]:
        raise AskanceError(
            f"The model has {before.shape[1]} outputs, but the run had {len(tolerances)}."
        )
    names = bed.model.classes or []
    names = (
        names if len(names) == class_count(before) else list(map(str, range(class_count(before))))
    )
    built_in: Oracle = (
        ClassOracle(are_logits, names) if tolerances is None else ValueOracle(np.array(tolerances))
    )
    return built_in if own is None else OwnOracle(plugged_in(own, "The oracle"), built_in)


def plugged_in(given: Any, what: str) -> Callable[..., Any]:
    """A function of the user's, or `file.py:function`."""
    function = given if callable(given) else load_function(str(given))

    def call(*arguments: Any) -> Any:
        with users_code(what):
            return function(*arguments)

    return call


def parse_goal(goal: Any, criteria: Iterable[str]) -> dict[str, float]:
    """From 0.9, "cell=0.9,gate=0.8" or a dict. A family's name stands for all its criteria."""
    entries = (
        goal.items()
        if isinstance(goal, Mapping)
        else [p.rpartition("=")[::2] for p in split_names(str(goal or ""))]
    )
    criteria, goals = list(criteria), dict[str, float]()
    for name, share in entries:
        named = [
            c
            for c in criteria
            if name in ("", c) or (name in ("sequence", "temporal") and c.startswith(name))
        ]
        if not named or not str(share).replace(".", "", 1).isdecimal() or not 0 < float(share) <= 1:
            raise AskanceError(
                f"--goal is {goal}; give a share up to 1, or CRITERION=SHARE with one of "
                f"{listing(criteria, 12) or 'the criteria of a recurrent layer'}."
            )
        goals |= dict.fromkeys(named, float(share))
    return goals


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
