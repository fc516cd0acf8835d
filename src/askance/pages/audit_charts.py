"""The charts of an audit."""

import numpy as np
from matplotlib.figure import Figure

from askance.pages.sentences import Summary
from askance.pages.svg import COLOURS, GREY, RIGHT, WRONG, chart

# A bin with fewer inputs says more about luck than about calibration.
_LEAST_IN_BIN = 10


@chart
def entropies(summary: Summary) -> Figure:
    experts = summary["experts"]
    rows = -(-len(experts) // 4)
    figure = Figure((10, 0.4 + 2.3 * rows), layout="constrained")
    for number, expert in enumerate(experts, 1):
        axes = figure.add_subplot(rows, -(-len(experts) // rows), number)
        for side, colour in (("others", RIGHT), ("consensus_misses", WRONG)):
            counts, edges = np.array(expert["entropy"][side]), expert["entropy"]["edges"]
            shares, label = 100 * counts / max(counts.sum(), 1), side.replace("_", " ")
            axes.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=label)
        axes.set(title=_short(expert["name"]), xlabel="entropy in bits", ylabel="% of the group")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


@chart
def reliability(summary: Summary) -> Figure:
    figure = Figure((10, 3.6), layout="constrained")
    axes = figure.subplots()
    lines = axes.plot([0, 1], [0, 1], ":", color=GREY)
    for number, expert in enumerate(summary["experts"]):
        confidence, accuracy, counts = map(np.array, expert["reliability"].values())
        full = counts >= min(_LEAST_IN_BIN, counts.max())
        lines += axes.plot(
            confidence[full], accuracy[full], ".-", color=COLOURS[number % len(COLOURS)]
        )
    axes.set(xlabel="confidence of the top answer", ylabel="share that match the label")
    names = ["perfect", *(_short(expert["name"]) for expert in summary["experts"])]
    figure.legend(lines, names, loc="outside right upper")
    return figure


def _short(name: str) -> str:
    return name if len(name) <= 28 else f"…{name[-27:]}"
