"""Charts as inline SVG, whose ink follows the page's text colour."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Callable
from functools import wraps
from statistics import mean
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from askance.pages.sentences import Summary, evaluated_signals

_INK = "#010203"  # stands in for currentColor, which Matplotlib cannot write
_GREY, _RIGHT, _WRONG = "#8b929c", "#2f7fc1", "#e0572b"
_COLOURS = [_WRONG, _RIGHT, "#2a9d6f", "#b365c9", "#d9a400", "#27b4c8", "#9a6a45", "#ef7fb0"]
_COLOURS += ["#8aa632", "#6a62d6"]
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "askance",
    "text.parse_math": False,  # a class name may hold dollar signs
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], _INK),
}


def _chart(draw: Callable[..., Figure]) -> Callable[..., Markup]:
    @wraps(draw)
    def svg(*args: Any) -> Markup:
        file = io.StringIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
            # The warnings are of glyphs that Matplotlib's font lacks; the browser draws them.
            draw(*args).savefig(file, format="svg", transparent=True, dpi=150)
        text = re.sub(r"<metadata>.*</metadata>", "", file.getvalue(), flags=re.DOTALL)
        return Markup(text[text.index("<svg") :].replace(_INK, "currentColor"))

    return svg


@_chart
def quality_curves(summary: Summary, measure: str, title: str) -> Figure:
    evaluation = summary["evaluation"]
    figure = Figure((10, 3.6), layout="constrained")
    signals = [pair for pair in evaluated_signals(summary) if pair[0] != "random"]
    orders = {"descending": "Riskiest first", "ascending": "Safest first"}
    for axes, (order, heading) in zip(figure.subplots(1, 2), orders.items(), strict=True):
        for number, (name, result) in enumerate(signals):
            style: dict[str, Any] = {"color": _COLOURS[number % len(_COLOURS)], "linewidth": 1.3}
            if number == 0:
                style |= {"linewidth": 2.8, "zorder": 3}
            elif name == "confidence":
                style |= {"color": _INK, "linestyle": "--", "zorder": 4}
            curve = result["curves"][order][measure]
            axes.plot(evaluation["curve_sizes"], curve, ".-"[len(curve) > 1], label=name, **style)
        axes.axhline(evaluation[measure], color=_GREY, linestyle=":", label="random")
        axes.set(title=heading, xlabel="inputs taken", ylabel=title, xscale="log")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axes.xaxis.set_minor_formatter(FuncFormatter(lambda *_: ""))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


@_chart
def top_against_random(summary: Summary, title: str) -> Figure:
    evaluation = summary["evaluation"]
    signals = [pair for pair in evaluated_signals(summary) if pair[0] != "random"]
    draws = evaluation["random_draws"]["exact_match"]
    names = [name for name, _ in signals] + [f"{len(draws)} random draws"]
    shares = [result["top"]["exact_match"] for _, result in signals] + [mean(draws)]
    colours = [_GREY if name in ("confidence", names[-1]) else _RIGHT for name in names]
    figure = Figure((10, 0.7 + 0.28 * len(names)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(range(len(names)), shares, color=[_WRONG, *colours[1:]], height=0.7)
    axes.bar_label(bars, [f"{share:.0f}" for share in shares[:-1]] + [""], padding=3)
    axes.plot(draws, [len(signals)] * len(draws), "|", color=_INK, markersize=9)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=f"{title} of the first {evaluation['top']}; lower is better", xlim=(0, 104))
    axes.invert_yaxis()
    return figure


@_chart
def box_plots(summary: Summary) -> Figure:
    signals = [pair for pair in evaluated_signals(summary) if pair[0] != "random"]
    rows = -(-len(signals) // 6)
    columns = max(3, -(-len(signals) // rows))
    figure = Figure((10, 2.5 * rows), layout="constrained")
    for number, (name, result) in enumerate(signals, 1):
        axes = figure.add_subplot(rows, columns, number)
        for place, (side, colour) in enumerate((("right", _RIGHT), ("wrong", _WRONG))):
            values = np.array(result[side]["percentiles"])
            values = -values[::-1] if name == "confidence" else values
            box = dict(zip(("whislo", "q1", "med", "q3", "whishi"), values, strict=True))
            lines = ("boxprops", "whiskerprops", "capprops", "medianprops")
            style: Any = {part: {"color": colour, "linewidth": 1.5} for part in lines}
            axes.bxp([{**box, "label": side}], [place], widths=0.6, showfliers=False, **style)
        axes.set_title(name)
        axes.yaxis.set_major_locator(MaxNLocator(4))
    return figure


@_chart
def trace_maps(points: dict[str, Any], kind_title: str) -> Figure:
    panels: list[tuple[str, list[str], dict[str, str]]] = []
    if points["kinds"]:
        common = [kind for kind, _ in Counter(points["kinds"]).most_common() if kind != "other"]
        colours = dict(zip(sorted(common[: len(_COLOURS)]), _COLOURS, strict=False))
        kinds = [kind if kind in colours else "other" for kind in points["kinds"]]
        panels.append((kind_title, kinds, {"other": _GREY, **colours}))
    names = {True: "wrong", False: "right", None: "inputs"}
    verdicts = [names[wrong] for wrong in points["wrong"] or [None] * len(points["inputs"])]
    colours = {"inputs": _COLOURS[2], "right": _RIGHT, "wrong": _WRONG}
    panels.append(("By correctness" if points["wrong"] else "Inputs", verdicts, colours))
    figure = Figure((10, 5.6), layout="constrained")
    places, reference = np.array(points["inputs"]), np.array(points["reference"])
    dots: dict[str, Any] = {"s": np.clip(20_000 / len(places), 5, 24), "lw": 0, "rasterized": True}
    for number, (title, kinds, colours) in enumerate(panels, 1):
        axes = figure.add_subplot(1, len(panels), number, title=title)
        handles = {}
        if len(reference) and number == len(panels):
            handles["training"] = axes.scatter(*reference.T, color=_GREY, alpha=0.5, **dots)
        # The commonest first, so that it hides none of the rest.
        for kind, _ in Counter(kinds).most_common():
            chosen = places[np.array(kinds) == kind]
            handles[kind] = axes.scatter(*chosen.T, color=colours[kind], alpha=0.8, **dots)
        labels = sorted(handles)
        axes.legend(
            [handles[label] for label in labels],
            [label[:18] for label in labels],
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=5 if max(map(len, labels)) < 9 else 3,
            markerscale=float(np.sqrt(40 / dots["s"])),
            columnspacing=0.8,
            handletextpad=0,
        )
        axes.set_axis_off()
    return figure
