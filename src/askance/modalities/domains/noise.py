"""Pictures and series of numbers, changed by noise within a ball."""

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.previews import PairPreview, SeriesPair
from askance.core.summaries.fuzz import SettledReach
from askance.coverage.observation import Observation
from askance.errors import AskanceError, choose
from askance.fuzzing.ball import NORMS, Ball, feature_deviations
from askance.fuzzing.space import Space
from askance.modalities.domains.domain import Domain, Intake, Reach
from askance.modalities.previews import as_picture, change_preview, picture_side, pixels_preview

_PIXEL_RADIUS, _RELATIVE_RADIUS = 0.05, 0.1
_SHOWN_FEATURES, _SHOWN_STEPS, _PICTURE_SIDE = 3, 400, 192


class Noise(Domain):
    """A series has no usual range, and each of its features is disturbed by its own spread."""

    modality = "array"
    is_continuous = True

    def __init__(self, name: str, *, is_series: bool) -> None:
        self.name, self._is_series, self.shows_grid = name, is_series, not is_series
        self.step = "time step" if is_series else "row"

    def space(
        self, originals: Inputs, reach: Reach, intake: Intake, observation: Observation | None
    ) -> tuple[Space, SettledReach]:
        items = originals.all_items()
        is_float = items.dtype.kind == "f"
        if items.ndim < 2 or items.dtype == bool or (intake.looks_up_ids and not is_float):
            raise AskanceError(
                f"{originals.source} holds {items.dtype} of shape {items.shape}, which noise "
                "cannot be added to; give rows of numbers or, for token ids, the texts with "
                "--vocabulary."
            )
        norm = choose("--norm", reach.norm, NORMS)
        widest: tuple[float, float] = -np.inf, np.inf
        if not is_float:
            widest = np.iinfo(items.dtype).min, np.iinfo(items.dtype).max
        usual = widest if self._is_series else (0, 1 if is_float else 255)
        low, high = map(float, usual if reach.range is None else reach.range)
        steps = _real_steps(items, originals.lengths, observation)
        _check_range(items if steps is None else items[steps], low, high, originals.source)
        radius, relative = reach.radius, reach.relative
        if radius is None:
            relative = relative or self._is_series or not np.isfinite(high - low)
            radius = _RELATIVE_RADIUS if relative else _PIXEL_RADIUS * (high - low)
            if norm == "l2":
                radius *= float(np.sqrt(items[0].size) / 2)
        unit = feature_deviations(items, steps) if relative else np.ones(())
        limits = max(low, widest[0]), min(high, widest[1])
        ball = Ball(items, originals.lengths, radius, norm, limits, unit, self._is_series, steps)
        valid = [bound if np.isfinite(bound) else None for bound in (low, high)]
        return ball, {"norm": norm, "radius": radius, "relative": relative, "range": valid}

    def reach_in_words(self, reach: SettledReach) -> str:
        norm = {"linf": "L∞", "l2": "L2"}[reach["norm"]]
        unit = " standard deviations" if reach["relative"] else ""
        return f"within {norm} {reach['radius']:.4g}{unit}"

    def change_in_words(self, reach: SettledReach) -> str:
        radius, (low, high) = reach["radius"] or 0, reach["range"]
        size = f"{radius:.3g}"
        if reach["relative"]:
            size = f"{100 * radius:.3g}% of its usual spread"
        elif low is not None and high is not None:
            size = f"{100 * radius / (high - low):.3g}% of its range"
        if reach["norm"] == "l2":
            return f"noise that is, all told, as large as moving one value by {size}"
        return f"noise that moves each value by at most {size}"

    def preview(self, original: Array, mutant: Array, length: int | None) -> PairPreview:
        before, after = (np.squeeze(values[:length]).astype(float) for values in (original, mutant))
        if not self._is_series and before.ndim == 1 and (side := picture_side(before[None])):
            before, after = before.reshape(side, side), after.reshape(side, side)
        first, second = as_picture(before), as_picture(after)
        if self._is_series or first is None or second is None:
            return {"series": _most_changed(before, after)}
        low, high = float(np.min([first, second])), float(np.max([first, second]))
        both = [pixels_preview(picture, _PICTURE_SIDE, low, high) for picture in (first, second)]
        return {"panels": [*both, change_preview(second - first, _PICTURE_SIDE)]}


PIXELS, SERIES = Noise("image", is_series=False), Noise("series", is_series=True)


def _check_range(values: Array, low: float, high: float, source: str) -> None:
    if not (low < high and low - 1e-6 <= values.min() and values.max() <= high + 1e-6):
        raise AskanceError(
            f"{source} runs from {values.min():.4g} to {values.max():.4g}, outside the range "
            f"{low:g} to {high:g}; give its valid range with --range LO HI, or use --kind series."
        )


def _real_steps(
    items: Array, lengths: Array | None, observation: Observation | None
) -> Array | None:
    """Mark the steps that are no padding: by `lengths`, or else by what the model itself ran."""
    if lengths is not None:
        return np.asarray(np.arange(items.shape[1]) < lengths[:, None])
    if (
        observation is None
        or observation.steps > items.shape[1]
        or not np.isnan(observation.positive).any()
    ):
        return None
    real = ~np.isnan(observation.over(items.shape[1]).positive)
    padding = items[~real]
    # Padding is one value throughout; anything else means that the steps do not line up.
    return real if real.any(axis=1).all() and (padding == padding.flat[0]).all() else None


def _most_changed(original: Array, mutant: Array) -> SeriesPair:
    steps = len(np.atleast_1d(original))
    before, after = original.reshape(steps, -1), mutant.reshape(steps, -1)
    features = np.sort(
        np.argsort(-np.abs(after - before).sum(axis=0), kind="stable")[:_SHOWN_FEATURES]
    )
    return {
        "features": features.tolist(),
        "original": before[-_SHOWN_STEPS:, features].T.tolist(),
        "mutant": after[-_SHOWN_STEPS:, features].T.tolist(),
    }
