"""The study's tables, in Markdown, from askance's evaluations."""

from collections.abc import Iterable, Sequence
from statistics import mean
from typing import Any

Evaluation = dict[str, Any]
MEASURES = {"exact_match": "Exact match", "f1": "F1"}


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join([f"## {title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines)])


def signals(result: Evaluation) -> dict[str, Any]:
    """The study's scores, and then the model's confidence as their baseline."""
    found = result["signals"]
    names = [name for name in found if name[0].isupper()]
    return {name: found[name] for name in [*names, "confidence"]}


def accuracy(train: Evaluation, dev: Evaluation) -> str:
    rows = [
        (name, f"{part['count']:,}", f"{part['exact_match']:.2f}", f"{part['f1']:.2f}")
        for name, part in (("train", train), ("dev", dev))
    ]
    return table("BiDAF", ["Set", "Questions", *MEASURES.values()], rows)


def separation(result: Evaluation, columns: dict[str, int], default_kernel: Evaluation) -> str:
    header = ["Score", "Columns kept", "Mean, right", "Mean, wrong", "p", "AUROC"]
    rows = [
        (
            name,
            columns.get(name, ""),
            *(
                f"{abs(m) if name == 'confidence' else m:.4g}"
                for m in (s["right"]["mean"], s["wrong"]["mean"])
            ),
            f"{s['p_value']:.1e}",
            "{:.3f} ({:.3f}–{:.3f})".format(s["auroc"], *s["auroc_interval"]),
            f"{default_kernel['signals'][name]['auroc']:.3f}" if name.startswith("LSA") else "",
        )
        for name, s in signals(result).items()
    ]
    rows += [(name, 0, "", "", "", "", "") for name, count in columns.items() if not count]
    title = "RQ2 and RQ3: do right answers score lower? (one-sided Mann-Whitney U)"
    return table(title, [*header, "AUROC, askance's kernel"], rows)


def orders(result: Evaluation, measure: str) -> str:
    curves = [s["curves"] for s in signals(result).values()]
    rows = [
        (
            f"{size:,}",
            *(
                f"{c['ascending'][measure][n]:.1f} / {c['descending'][measure][n]:.1f}"
                for c in curves
            ),
        )
        for n, size in enumerate(result["curve_sizes"])
    ]
    title = f"RQ2 and RQ3: {MEASURES[measure]} of the first inputs, least / most surprising first"
    return table(title, ["Inputs", *signals(result)], rows)


def top_against_random(result: Evaluation) -> str:
    draws = result["random_draws"]["exact_match"]
    shares = [f"{s['top']['exact_match']:.0f}" for s in signals(result).values()]
    random = f"{mean(draws):.2f} ({min(draws):.0f}–{max(draws):.0f})"
    title = f"RQ3: exact match of the {result['top']} most surprising"
    return table(title, [*signals(result), f"{len(draws)} random draws"], [[*shares, random]])


def poolings(results: dict[tuple[str, str], Evaluation], names: Sequence[str]) -> str:
    def aurocs(result: Evaluation, pooling: str) -> str:
        found = (result["signals"][f"{pooling} {score}"] for score in ("LSA", "MDSA", "KNN"))
        return " / ".join(f"{s['auroc']:.2f}" for s in found)

    rows = [
        (
            model.rpartition("/")[2],
            layer,
            *(aurocs(result, pooling) for pooling in names),
            f"{result['signals']['confidence']['auroc']:.2f}",
        )
        for (model, layer), result in results.items()
    ]
    return table(
        "AUROC by pooling, LSA / MDSA / KNN", ["Model", "Layer", *names, "Confidence"], rows
    )
