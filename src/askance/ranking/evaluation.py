"""Every signal against the right answers, beside confidence and random order."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import ndtr

from askance.arrays import Array
from askance.core.measures import Auroc, apfd, riskiest_first
from askance.core.predictions import Verdicts
from askance.core.summaries.rank import Evaluation, FirstLook, Quality, SignalSummary, Spread

TOP = 100
_RANDOM_DRAWS = 20
_RESAMPLES = 1000
# An interval from fewer groups than this is too narrow to trust, so inputs are resampled instead.
_LEAST_GROUPS = 5
_MOST_FOR_EXACT_TEST = 8


def wrong_rows(verdicts: Verdicts, wrong_below_f1: float | None) -> Array:
    if wrong_below_f1 is None or verdicts.f1 is None:
        return ~verdicts.exact
    return verdicts.f1 < wrong_below_f1


def evaluate(
    signals: Mapping[str, Array],
    verdicts: Verdicts,
    *,
    groups: Sequence[str] | None,
    wrong_below_f1: float | None,
    seed: int,
) -> Evaluation:
    """Hold every signal, in which higher means riskier, against the verdicts."""
    generator = np.random.default_rng(seed)
    wrong, count = wrong_rows(verdicts, wrong_below_f1), len(verdicts.rows)
    quality = {"exact_match": 100.0 * verdicts.exact}
    if verdicts.f1 is not None:
        quality["f1"] = 100 * verdicts.f1
    judged = {name: values[verdicts.rows] for name, values in signals.items()}
    judged["random"] = generator.random(count)
    top = min(TOP, count)
    draws = [generator.choice(count, top, replace=False) for _ in range(_RANDOM_DRAWS)]
    sizes = _curve_sizes(count)
    results = {name: _by_order(values, quality, top, sizes) for name, values in judged.items()}
    codes = np.unique(
        np.array(groups or range(len(signals["risk"])))[verdicts.rows], return_inverse=True
    )[1]
    by_group = groups is not None and codes.max() + 1 >= _LEAST_GROUPS
    codes = codes if by_group else np.arange(count)
    if 0 < wrong.sum() < count:
        for name, intervals in _intervals(judged, wrong, codes, generator).items():
            results[name] |= _separation(judged[name], wrong) | intervals
    overall: Quality = {"exact_match": float(quality["exact_match"].mean())}
    if "f1" in quality:
        overall["f1"] = float(quality["f1"].mean())
    if verdicts.errors is not None:
        overall["mean_absolute_error"] = float(verdicts.errors.mean())
    if verdicts.strict is not None:
        overall["strict_match"] = 100 * float(verdicts.strict.mean())
    return {
        "count": count,
        "wrong": int(wrong.sum()),
        "wrong_below_f1": wrong_below_f1,
        **overall,
        "resampled": "groups" if by_group else "inputs",
        "groups": int(codes.max()) + 1,
        "top": top,
        "first_look": _first_look(judged, wrong),
        "random_draws": {
            name: [float(values[rows].mean()) for rows in draws] for name, values in quality.items()
        },
        "curve_sizes": sizes.tolist(),
        "signals": results,
    }


def _first_look(signals: Mapping[str, Array], wrong: Array) -> FirstLook:
    """Count the errors in each order's first tenths: as many as could hold them all, up to five."""
    tenths = min(max(math.ceil(10 * wrong.sum() / len(wrong)), 1), 5)
    count = math.ceil(tenths * len(wrong) / 10)
    found = {
        name: int(wrong[riskiest_first(signals[name])[:count]].sum())
        for name in ("risk", "confidence")
        if name in signals
    }
    return {"count": count, "found": found}


def _curve_sizes(count: int) -> Array:
    """Return Kim and Yoo's sizes, with smaller ones for small sets and sparser for huge ones."""
    small = [10, 25, 50] if count < 2000 else []
    step = 1000 * max(1, count // 25_000)
    sizes = np.unique([*small, 100, 250, 500, 750, 1000, *range(step, count, step), count])
    return sizes[sizes <= count]


def _by_order(signal: Array, quality: Mapping[str, Array], top: int, sizes: Array) -> SignalSummary:
    order = riskiest_first(signal)

    def curves(rows: Array) -> dict[str, list[float]]:
        return {n: (np.cumsum(v[rows])[sizes - 1] / sizes).tolist() for n, v in quality.items()}

    return {
        "top": {name: float(values[order[:top]].mean()) for name, values in quality.items()},
        "curves": {"descending": curves(order), "ascending": curves(order[::-1])},
    }


def _separation(signal: Array, wrong: Array) -> SignalSummary:
    statistic, p_value = mann_whitney(signal, wrong, auroc := Auroc(signal, wrong)())
    return {
        "auroc": auroc,
        "apfd": apfd(wrong, riskiest_first(signal)),
        "mann_whitney_u": statistic,
        "p_value": p_value,
        "right": _spread(signal[~wrong]),
        "wrong": _spread(signal[wrong]),
    }


def mann_whitney(signal: Array, wrong: Array, auroc: float) -> tuple[float, float]:
    """Return U and p for the test that right predictions score lower, as SciPy gives them.

    Importing scipy.stats would be a quarter of a small run, so only its exact test is used.
    """
    count, of_wrong = len(wrong), int(wrong.sum())
    pairs, ties = of_wrong * (count - of_wrong), np.unique(signal, return_counts=True)[1]
    statistic = round(2 * pairs * (1 - auroc)) / 2
    if min(of_wrong, count - of_wrong) <= _MOST_FOR_EXACT_TEST and ties.max() == 1:
        from scipy.stats import mannwhitneyu

        return statistic, float(
            mannwhitneyu(signal[~wrong], signal[wrong], alternative="less").pvalue
        )
    tied = (ties.astype(float) ** 3 - ties).sum() / (count * (count - 1))
    deviation = np.sqrt(pairs / 12 * max(count + 1 - tied, 0))
    return statistic, float(ndtr((statistic + 0.5 - pairs / 2) / deviation)) if deviation else 1.0


def _spread(values: Array) -> Spread:
    percentiles = np.percentile(values, [5, 25, 50, 75, 95])
    return {"mean": float(values.mean()), "percentiles": percentiles.tolist()}


def _intervals(
    signals: Mapping[str, Array], wrong: Array, groups: Array, generator: np.random.Generator
) -> dict[str, SignalSummary]:
    """Return 95% bootstrap intervals. Signals share each resample, so differences are paired."""
    measures = [Auroc(values, wrong) for values in signals.values()]
    count = int(groups.max()) + 1
    resamples = []
    # With very many inputs the interval is tiny, and fewer resamples place it well enough.
    for _ in range(_RESAMPLES if len(groups) <= 100_000 else _RESAMPLES // 5):
        weights = np.bincount(generator.integers(count, size=count), minlength=count)[groups]
        resamples.append([measure(weights) for measure in measures])
    aurocs = dict(zip(signals, np.array(resamples).T, strict=True))

    def interval(values: Array) -> list[float]:
        return list(map(float, np.nanpercentile(values, [2.5, 97.5])))

    results: dict[str, SignalSummary] = {
        name: {"auroc_interval": interval(values)} for name, values in aurocs.items()
    }
    if "confidence" in aurocs:
        for name in aurocs.keys() - {"confidence"}:
            results[name]["gain_interval"] = interval(aurocs[name] - aurocs["confidence"])
    return results
