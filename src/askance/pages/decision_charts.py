"""The charts of a threshold and of a trend."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from askance.core.summaries.rank import Acceptance
from askance.pages.svg import COLOURS, GREY, INK, RIGHT, WRONG, chart

_TREND_LINES = {
    "accuracy": "accuracy",
    "expected_accuracy": "expected accuracy",
    "confidence": "mean confidence",
    "accepted": "share accepted",
}
_MOST_TICKS = 10


@chart
def error_against_share(acceptance: Acceptance, count: int) -> Figure:
    curve, limit = acceptance["curve"], acceptance["error"]
    assert curve is not None
    figure = Figure((5.4, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(
        curve["share"],
        curve["error"],
        ".-" if len(curve["share"]) < 20 else "-",
        color=WRONG,
        linewidth=2.4,
        label="among the labels",
    )
    axes.plot(curve["share"], curve["bound"], color=GREY, label="at most, with 90% certainty")
    axes.axhline(limit, color=INK, linestyle="--", linewidth=1, label="your limit")
    if acceptance["count"]:
        axes.axvspan(
            0, acceptance["count"] / count, color=RIGHT, alpha=0.15, lw=0, label="accepted"
        )
    top = min(1, 1.15 * max(2 * limit, curve["bound"][-1]))
    axes.set(xlabel="share accepted, safest first", ylabel="error rate", xlim=(0, 1), ylim=(0, top))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@chart
def trend(points: list[Any]) -> Figure:
    figure = Figure((5.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for (key, label), colour in zip(_TREND_LINES.items(), COLOURS[1:], strict=False):
        if known := [(n, point[key]) for n, point in enumerate(points) if point[key] is not None]:
            axes.plot(*zip(*known, strict=True), "o-", color=colour, label=label)
    for number, place in enumerate(n for n, point in enumerate(points) if point["drift"]):
        axes.axvspan(
            place - 0.3,
            place + 0.3,
            color=WRONG,
            alpha=0.15,
            lw=0,
            label="" if number else "unusual inputs",
        )
    ticks = range(0, len(points), -(-len(points) // _MOST_TICKS))
    axes.set_xticks(ticks, [points[n]["run"][-16:] for n in ticks], rotation=30, ha="right")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=2)
    return figure
