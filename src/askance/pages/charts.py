"""The charts of a ranking."""

from collections import Counter
from statistics import mean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from askance.pages.sentences import Summary, evaluated_signals
from askance.pages.svg import COLOURS, GREY, INK, RIGHT, WRONG, chart


@chart
def quality_curves(summary: Summary, measure: str, title: str) -> Figure:
    evaluation = summary["evaluation"]
    figure = Figure((10, 3.6), layout="constrained")
    signals = [pair for pair in evaluated_signals(summary) if pair[0] != "random"]
    orders = {"descending": "Riskiest first", "ascending": "Safest first"}
    for axes, (order, heading) in zip(figure.subplots(1, 2), orders.items(), strict=True):
        for number, (name, result) in enumerate(signals):
            style: dict[str, Any] = {"color": COLOURS[number % len(COLOURS)], "linewidth": 1.3}
            if number == 0:
                style |= {"linewidth": 2.8, "zorder": 3}
            elif name == "confidence":
                style |= {"color": INK, "linestyle": "--", "zorder": 4}
            curve = result["curves"][order][measure]
            axes.plot(evaluation["curve_sizes"], curve, ".-"[len(curve) > 1], label=name, **style)
        axes.axhline(evaluation[measure], color=GREY, linestyle=":", label="random")
        axes.set(title=heading, xlabel="inputs taken", ylabel=title, xscale="log")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axes.xaxis.set_minor_formatter(FuncFormatter(lambda *_: ""))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


@chart
def top_against_random(summary: Summary, title: str) -> Figure:
    evaluation = summary["evaluation"]
    signals = [pair for pair in evaluated_signals(summary) if pair[0] != "random"]
    draws = evaluation["random_draws"]["exact_match"]
    names = [name for name, _ in signals] + [f"{len(draws)} random draws"]
    shares = [result["top"]["exact_match"] for _, result in signals] + [mean(draws)]
    colours = [GREY if name in ("confidence", names[-1]) else RIGHT for name in names]
    figure = Figure((10, 0.7 + 0.28 * len(names)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(range(len(names)), shares, color=[WRONG, *colours[1:]], height=0.7)
    axes.bar_label(bars, [f"{share:.0f}" for share in shares[:-1]] + [""], padding=3)
    axes.plot(draws, [len(signals)] * len(draws), "|", color=INK, markersize=9)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=f"{title} of the first {evaluation['top']}; lower is better", xlim=(0, 104))
    axes.invert_yaxis()
    return figure


@chart
def box_plots(summary: Summary) -> Figure:
    signals = [pair for pair in evaluated_signals(summary) if pair[0] != "random"]
    rows = -(-len(signals) // 6)
    columns = max(3, -(-len(signals) // rows))
    figure = Figure((10, 2.5 * rows), layout="constrained")
    for number, (name, result) in enumerate(signals, 1):
        axes = figure.add_subplot(rows, columns, number)
        for place, (side, colour) in enumerate((("right", RIGHT), ("wrong", WRONG))):
            values = np.array(result[side]["percentiles"])
            values = -values[::-1] if name == "confidence" else values
            box = dict(zip(("whislo", "q1", "med", "q3", "whishi"), values, strict=True))
            lines = ("boxprops", "whiskerprops", "capprops", "medianprops")
            style: Any = {part: {"color": colour, "linewidth": 1.5} for part in lines}
            axes.bxp([{**box, "label": side}], [place], widths=0.6, showfliers=False, **style)
        axes.set_title(name)
        axes.yaxis.set_major_locator(MaxNLocator(4))
    return figure


@chart
def trace_maps(points: dict[str, Any], kind_title: str) -> Figure:
    panels: list[tuple[str, list[str], dict[str, str]]] = []
    if points["kinds"]:
        common = [kind for kind, _ in Counter(points["kinds"]).most_common() if kind != "other"]
        colours = dict(zip(sorted(common[: len(COLOURS)]), COLOURS, strict=False))
        kinds = [kind if kind in colours else "other" for kind in points["kinds"]]
        panels.append((kind_title, kinds, {"other": GREY, **colours}))
    names = {True: "wrong", False: "right", None: "inputs"}
    verdicts = [names[wrong] for wrong in points["wrong"] or [None] * len(points["inputs"])]
    colours = {"inputs": COLOURS[2], "right": RIGHT, "wrong": WRONG}
    panels.append(("By correctness" if points["wrong"] else "Inputs", verdicts, colours))
    figure = Figure((10, 5.6), layout="constrained")
    places, reference = np.array(points["inputs"]), np.array(points["reference"])
    dots: dict[str, Any] = {"s": np.clip(20_000 / len(places), 5, 24), "lw": 0, "rasterized": True}
    for number, (title, kinds, colours) in enumerate(panels, 1):
        axes = figure.add_subplot(1, len(panels), number, title=title)
        handles = {}
        if len(reference) and number == len(panels):
            handles["training"] = axes.scatter(*reference.T, color=GREY, alpha=0.5, **dots)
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
