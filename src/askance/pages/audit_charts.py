"""The charts of an audit."""

import numpy as np
from matplotlib.figure import Figure

from askance.core.summaries.audit import ClassExpertSummary
from askance.pages.svg import COLOURS, GREY, RIGHT, WRONG, chart

# A bin with fewer inputs says more about luck than about calibration.
_LEAST_IN_BIN = 10


@chart
def entropies(experts: list[ClassExpertSummary]) -> Figure:
    rows = -(-len(experts) // 4)
    figure = Figure((10, 0.4 + 2.3 * rows), layout="constrained")
    for number, expert in enumerate(experts, 1):
        axes = figure.add_subplot(rows, -(-len(experts) // rows), number)
        histogram = expert["entropy"]
        for label, counts, colour in (
            ("others", histogram["others"], RIGHT),
            ("consensus misses", histogram["consensus_misses"], WRONG),
        ):
            shares = 100 * np.array(counts) / max(sum(counts), 1)
            axes.stairs(
                shares, histogram["edges"], fill=True, alpha=0.55, color=colour, label=label
            )
        axes.set(title=_short(expert["name"]), xlabel="entropy in bits", ylabel="% of the group")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


@chart
def reliability(experts: list[ClassExpertSummary]) -> Figure:
    figure = Figure((10, 3.6), layout="constrained")
    axes = figure.subplots()
    lines = axes.plot([0, 1], [0, 1], ":", color=GREY)
    for number, expert in enumerate(experts):
        confidence, accuracy, counts = map(np.array, expert["reliability"].values())
        full = counts >= min(_LEAST_IN_BIN, counts.max())
        lines += axes.plot(
            confidence[full], accuracy[full], ".-", color=COLOURS[number % len(COLOURS)]
        )
    axes.set(xlabel="confidence of the top answer", ylabel="share that match the label")
    names = ["perfect", *(_short(expert["name"]) for expert in experts)]
    figure.legend(lines, names, loc="outside right upper")
    return figure


def _short(name: str) -> str:
    return name if len(name) <= 28 else f"…{name[-27:]}"
