"""The charts of a ranking."""

from collections import Counter
from statistics import mean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from askance.core.summaries.rank import RankSummary
from askance.pages.sentences import evaluated_signals
from askance.pages.svg import COLOURS, GREY, INK, RIGHT, WRONG, chart


@chart
def quality_curves(summary: RankSummary, measure: str, title: str) -> Figure:
    evaluation = summary["evaluation"]
    assert evaluation is not None
    figure = Figure((10, 3.6), layout="constrained")
    signals = [pair for pair in evaluated_signals(summary) if pair[0] != "random"]
    orders = {"descending": "Riskiest first", "ascending": "Safest first"}
    for axes, (order, heading) in zip(figure.subplots(1, 2), orders.items(), strict=True):
        for number, (name, result) in enumerate(signals):
            style: Any = {"color": COLOURS[number % len(COLOURS)], "linewidth": 1.3}
            if number == 0:
                style |= {"linewidth": 2.8, "zorder": 3}
            elif name == "confidence":
                style |= {"color": INK, "linestyle": "--", "zorder": 4}
            curve = result["curves"][order][measure]
            axes.plot(
                evaluation["curve_sizes"],
                curve,
                "-" if len(curve) > 1 else ".",
                label=name,
                **style,
            )
        overall = evaluation["f1"] if measure == "f1" else evaluation["exact_match"]
        axes.axhline(overall, color=GREY, linestyle=":", label="random")
        axes.set(title=heading, xlabel="inputs taken", ylabel=title, xscale="log")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axes.xaxis.set_minor_formatter(FuncFormatter(lambda *_: ""))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


@chart
def top_against_random(summary: RankSummary, title: str) -> Figure:
    evaluation = summary["evaluation"]
    assert evaluation is not None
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
def box_plots(summary: RankSummary) -> Figure:
    signals = [pair for pair in evaluated_signals(summary) if pair[0] != "random"]
    rows = -(-len(signals) // 6)
    columns = max(3, -(-len(signals) // rows))
    figure = Figure((10, 2.5 * rows), layout="constrained")
    for number, (name, result) in enumerate(signals, 1):
        axes = figure.add_subplot(rows, columns, number)
        sides = ("right", result["right"], RIGHT), ("wrong", result["wrong"], WRONG)
        for place, (side, spread, colour) in enumerate(sides):
            values = np.array(spread["percentiles"])
            values = -values[::-1] if name == "confidence" else values
            box = dict(zip(("whislo", "q1", "med", "q3", "whishi"), values, strict=True))
            lines = ("boxprops", "whiskerprops", "capprops", "medianprops")
            style: Any = {part: {"color": colour, "linewidth": 1.5} for part in lines}
            axes.bxp([{**box, "label": side}], [place], widths=0.6, showfliers=False, **style)
        axes.set_title(name)
        axes.yaxis.set_major_locator(MaxNLocator(4))
    return figure


@chart
def trace_maps(points: dict[str, Any], group_title: str) -> Figure:
    panels: list[tuple[str, list[str], dict[str, str]]] = []
    if points["kinds"]:
        common = [group for group, _ in Counter(points["kinds"]).most_common() if group != "other"]
        colours = dict(zip(sorted(common[: len(COLOURS)]), COLOURS, strict=False))
        groups = [group if group in colours else "other" for group in points["kinds"]]
        panels.append((group_title, groups, {"other": GREY, **colours}))
    names = {True: "wrong", False: "right", None: "inputs"}
    verdicts = [names[wrong] for wrong in points["wrong"] or [None] * len(points["inputs"])]
    colours = {"inputs": COLOURS[2], "right": RIGHT, "wrong": WRONG}
    panels.append(("By correctness" if points["wrong"] else "Inputs", verdicts, colours))
    figure = Figure((10, 5.6), layout="constrained")
    places, reference = np.array(points["inputs"]), np.array(points["reference"])
    dots: Any = {"s": np.clip(20_000 / len(places), 5, 24), "lw": 0, "rasterized": True}
    for number, (title, groups, colours) in enumerate(panels, 1):
        axes = figure.add_subplot(1, len(panels), number, title=title)
        handles = {}
        if len(reference) and number == len(panels):
            handles["training"] = axes.scatter(*reference.T, color=GREY, alpha=0.5, **dots)
        # The commonest first, so that it hides none of the rest.
        for group, _ in Counter(groups).most_common():
            chosen = places[np.array(groups) == group]
            handles[group] = axes.scatter(*chosen.T, color=colours[group], alpha=0.8, **dots)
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
