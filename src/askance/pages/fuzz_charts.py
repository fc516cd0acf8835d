"""The charts of coverage and fuzzing."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from askance.core.previews import SeriesPair
from askance.pages.svg import COLOURS, GREY, RIGHT, WRONG, chart


@chart
def growth(curves: dict[str, Any], originals: int) -> Figure:
    figure = Figure((10, 3.8), layout="constrained")
    axes = figure.subplots()
    for number, (name, shares) in enumerate(curves["coverage"].items()):
        axes.plot(
            curves["tests"],
            100 * np.array(shares),
            color=COLOURS[number % len(COLOURS)],
            label=name,
        )
    if originals < curves["tests"][-1]:
        axes.axvline(originals, color=GREY, linestyle=":", label="mutants begin")
    axes.set(xscale="log", xlabel="tests", ylabel="% of conditions met", ylim=(0, 102))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    figure.legend(loc="outside right upper")
    return figure


@chart
def hits_by_step(hits: dict[str, list[int]]) -> Figure:
    figure = Figure((10, 0.5 + 0.95 * len(hits)), layout="constrained")
    panels = figure.subplots(len(hits), sharex=True, squeeze=False)[:, 0]
    for axes, (name, counts) in zip(panels, hits.items(), strict=True):
        axes.stairs(counts, np.arange(len(counts) + 1) - 0.5, fill=True, color=RIGHT)
        unmet = np.flatnonzero(np.array(counts) == 0)
        axes.plot(unmet, 0 * unmet, "x", color=WRONG, markersize=4, clip_on=False)
        axes.set_yscale("symlog", linthresh=1)
        axes.set(ylim=(0, top := max(*counts, 1)), yticks=[0, top], yticklabels=["0", f"{top:,}"])
        axes.set_ylabel(name, rotation=0, horizontalalignment="right")
    panels[-1].set_xlabel("step")
    figure.align_ylabels()
    return figure


@chart
def signals(shown: dict[str, Any]) -> Figure:
    steps = shown["steps"]
    panels = [("P and N", ("positive", "negative")), ("Δ", ("change",))]
    if shown["gate"]:
        panels.append(("gate", ("gate",)))
    figure = Figure((10, 5.6), layout="constrained")
    heights = [1] * len(panels) + ([2] if shown["rows"] else [])
    rows = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for axes, (title, names) in zip(rows, panels, strict=False):
        for name, colour in zip(names, (RIGHT, WRONG), strict=False):
            axes.plot(steps, shown[name], ".-", color=colour)
        axes.set_ylabel(title)
    if shown["rows"]:
        extent = steps[0] - 0.5, steps[-1] + 0.5, len(shown["rows"][0]) - 0.5, -0.5
        rows[-1].imshow(
            np.transpose(shown["rows"]),
            cmap="gray",
            aspect="auto",
            extent=extent,
            interpolation="none",
        )
        rows[-1].set_ylabel("what each step reads")
    if words := shown["words"]:
        rows[-1].set_xticks(
            steps,
            [word[:16] for word in words],
            rotation=90 if max(map(len, words)) > 1 else 0,
            fontsize=9,
        )
    else:
        rows[-1].set_xlabel("step")
    figure.align_ylabels()
    return figure


@chart
def against_radius(curves: dict[str, list[Any]]) -> Figure:
    figure = Figure((10, 3), layout="constrained")
    for axes, name in zip(
        figure.subplots(1, 3),
        ("originals_broken", "adversarial_rate", "mean_perturbation"),
        strict=True,
    ):
        axes.plot(curves["radius"], np.array(curves[name], float), ".-", color=WRONG)
        axes.set(
            title=name.replace("_", " ").capitalize(),
            xlabel="radius",
            xlim=(0, None),
            ylim=(0, None),
        )
    return figure


def series_pair(series: SeriesPair) -> list[dict[str, Any]]:
    """Return each feature's two lines as SVG points in a box of 300 × 100, with their range.

    A report has dozens of these, which Matplotlib would take seconds to draw.
    """
    panels = []
    for feature, *both in zip(
        series["features"], series["original"], series["mutant"], strict=True
    ):
        low, high = float(np.min(both)), float(np.max(both))
        places = np.linspace(2, 298, len(both[0]))
        heights = 96 - 92 * (np.array(both) - low) / (high - low or 1)
        lines = [" ".join(map("{:.1f},{:.1f}".format, places, line)) for line in heights]
        panels.append({"feature": feature, "low": low, "high": high, "lines": lines})
    return panels
