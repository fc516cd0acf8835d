"""The study's figures."""

import re
from pathlib import Path

import numpy as np
import tables
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from squad import paragraphs

import askance

QUESTION_WORDS = ("what", "which", "who", "whose", "when", "where", "why", "how")
_QUESTION_WORD = re.compile(rf"\b({'|'.join(QUESTION_WORDS)})\b")
_NEIGHBOURS = 10
_DOTS = {"s": 4, "lw": 0, "alpha": 0.7}


def question_words(path: Path, ids: list[str]) -> np.ndarray:
    """Each question's first question word. Yes/no questions have none, and get ""."""
    asked = {entry["id"]: entry["question"] for p in paragraphs(path) for entry in p["qas"]}
    found = (_QUESTION_WORD.search(asked[name].lower()) for name in ids)
    return np.array([match[1] if match else "" for match in found])


def project(traces: np.ndarray) -> np.ndarray:
    reduced = PCA(min(50, *traces.shape), random_state=0).fit_transform(traces)
    perplexity = min(30, (len(traces) - 1) / 3)
    return TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(reduced)


def maps(
    out: Path,
    train: askance.TraceStore,
    dev: askance.TraceStore,
    train_file: Path,
    dev_file: Path,
    most: int,
) -> str:
    """Draws RQ1, and returns a table of how far each question word clusters on the first map."""
    random = np.random.default_rng(0)
    words, train_words = question_words(dev_file, dev.ids), question_words(train_file, train.ids)
    ranking = askance.rank(dev)
    verdicts = dict(zip(ranking.ids, ranking.wrong, strict=True))
    wrong = np.array([verdicts[name] for name in dev.ids], bool)

    def some(chosen: np.ndarray, count: int) -> np.ndarray:
        return random.permutation(np.flatnonzero(chosen))[:count]

    figure = Figure((15, 5.4), layout="constrained")
    first, *others = figure.subplots(1, 3)
    rows = some(words != "", most)
    places, shown = project(dev.traces[rows]), words[rows]
    for word in QUESTION_WORDS:
        first.scatter(*places[shown == word].T, label=word, **_DOTS)
    first.set_title("Dev traces by question word")
    for axes, word in zip(others, ("when", "what"), strict=True):
        own, known = some(words == word, most // 4), some(train_words == word, most // 2)
        both = project(np.concatenate([dev.traces[own], train.traces[known]]))
        axes.scatter(*both[len(own) :].T, label="training", color="silver", **_DOTS)
        axes.scatter(*both[: len(own)][~wrong[own]].T, label="right", color="tab:blue", **_DOTS)
        axes.scatter(*both[: len(own)][wrong[own]].T, label="wrong", color="tab:red", **_DOTS)
        axes.set_title(f"“{word}” questions")
    for axes in figure.axes:
        axes.legend(markerscale=4, ncols=4, loc="upper center", bbox_to_anchor=(0.5, 0))
        axes.set_axis_off()
    figure.savefig(out / "maps.png", dpi=90)

    near = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(places).kneighbors()[1]
    alike = (shown[near] == shown[:, None]).mean(axis=1)
    present = [word for word in QUESTION_WORDS if word in shown]
    shares = [
        ["On the map", *(f"{alike[shown == word].mean():.0%}" for word in present)],
        ["By chance", *(f"{np.mean(shown == word):.1%}" for word in present)],
    ]
    title = f"RQ1: share of a trace's {_NEIGHBOURS} neighbours with its question word"
    return tables.table(title, ["", *present], shares)


def box_plots(out: Path, result: tables.Evaluation) -> None:
    signals = tables.signals(result)
    figure = Figure((2 * len(signals), 3.2), layout="constrained")
    for axes, (name, signal) in zip(figure.subplots(1, len(signals)), signals.items(), strict=True):
        parts = "whislo", "q1", "med", "q3", "whishi"
        boxes = [
            dict(zip(parts, signal[side]["percentiles"], strict=True), label=side)
            for side in ("right", "wrong")
        ]
        axes.bxp(boxes, showfliers=False, widths=0.6)
        axes.set_title("−confidence" if name == "confidence" else name)
    figure.savefig(out / "box-plots.png", dpi=90)


def order_curves(out: Path, result: tables.Evaluation) -> None:
    signals = tables.signals(result)
    figure = Figure((2.2 * len(signals), 5), layout="constrained")
    grid = figure.subplots(2, len(signals), sharex=True, sharey=True)
    for row, (measure, title) in zip(grid, tables.MEASURES.items(), strict=True):
        row[0].set_ylabel(title)
        for axes, (name, signal) in zip(row, signals.items(), strict=True):
            for order, label in (("ascending", "least"), ("descending", "most")):
                curve = signal["curves"][order][measure]
                axes.plot(result["curve_sizes"], curve, label=f"{label} surprising first")
            axes.axhline(result[measure], color="grey", linestyle=":", label="random")
            axes.set(title=name, xscale="log")
    figure.supxlabel("inputs taken")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(out / "orders.png", dpi=90)
