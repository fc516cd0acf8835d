"""A summary's findings in words, the same in the terminal and in the report."""

from statistics import mean
from typing import Any

Summary = dict[str, Any]

_NOUNS = {"qa": "questions", "text": "texts", "image": "images"}
_SIGNALS = {
    "learned": "the chance of error, as learned from your labels",
    "experts": "how little the model and its experts believe the prediction",
    "doubt": "how little the model believes its own prediction",
    "confidence": "the probability of the prediction, lowest first",
    "surprise": "all the surprise scores, blended",
    "lsa": "how unlikely the trace is under a density of training traces",
    "mdsa": "the trace's Mahalanobis distance from the training traces",
    "dsa": "the trace's distance from its class, against the gap to the next class",
    "mlsa": "how unlikely the trace is under a Gaussian mixture of training traces",
    "knn": "the trace's distance from its nearest training traces",
    "random": "one random order",
}


def noun(summary: Summary) -> str:
    return _NOUNS.get(summary["inputs"]["kind"], "inputs")


def meaning(signal: str) -> str:
    score, _, section = signal.rpartition("_")
    if score in _SIGNALS:
        return f"{score}, on section {section} of the trace"
    return _SIGNALS.get(signal, "a scorer of your own")


def ranked(summary: Summary) -> str:
    by = summary["settings"]["by"]
    return f"Ranked {summary['inputs']['count']:,} {noun(summary)} by {by}: {meaning(by)}."


def traced(summary: Summary) -> str:
    inputs, model = summary["inputs"], summary["model"]
    return (
        f"Traced {inputs['count']:,} {noun(summary)} at {model['layer']} ({model['pooling']}), "
        f"{inputs['trace_width']:,} columns each."
    )


def drift(summary: Summary) -> str:
    auroc, far = summary["drift"]["auroc"], summary["drift"]["share_far"]
    verdict = "little or none" if auroc < 0.6 and far < 0.12 else "moderate"
    verdict = "strong" if auroc >= 0.75 or far >= 0.35 else verdict
    return (
        f"Drift from the reference is {verdict}: {auroc:.2f}, where 0.50 is none and 1 is no "
        f"overlap. {far:.1%} of the {noun(summary)} lie far out, against 5% of the reference."
    )


def labelled(summary: Summary) -> list[str]:
    given = summary["labelled"]
    said = [f"{given['count']:,} labels were given, and show {given['wrong']:,} wrong predictions."]
    if learning := given["learning"]:
        learned, default = (learning["cross_validated"][name] for name in ("learned", "default"))
        verdict = (
            "helped" if learned["log_loss"] < default["log_loss"] - 0.002 else "has changed little"
        )
        verdict = "did not help" if learned["log_loss"] > default["log_loss"] + 0.002 else verdict
        said.append(
            f"Learning {verdict}, by cross-validated log loss on those labels: "
            f"{learned['log_loss']:.3f} against the default's {default['log_loss']:.3f}. AUROC is "
            f"{learned['auroc']:.3f} against {default['auroc']:.3f}."
        )
    if estimate := given["estimate"]:
        spans = ("{:.1%} to {:.1%}".format(*estimate[n]) for n in ("interval", "random_interval"))
        said.append(
            f"Accuracy on all inputs is estimated at {estimate['accuracy']:.1%}, with a 95% "
            f"interval of {next(spans)}. As many labels drawn plainly at random would give "
            f"{next(spans)}."
        )
    return said


def selected(summary: Summary) -> str:
    picked = summary["selected"]
    aim = {"errors": "that are risky and unlike one another", "accuracy": "to estimate accuracy"}
    return (
        f"Selected {picked['count']:,} {noun(summary)} {aim[picked['for']]}. Fill in the label "
        "column of selected.csv, and pass that file as --labelled."
    )


def approximation(summary: Summary) -> str:
    errors = summary["approximation"]
    each = ", ".join(f"{name} {error['spearman']:.3f}" for name, error in errors.items())
    sample = next(iter(errors.values()))["sample"]
    return f"Scores are approximate. Spearman with the exact ones, on {sample:,} inputs: {each}."


def quality(summary: Summary) -> str:
    result = summary["evaluation"]
    wrong = f"{result['wrong']:,} of {result['count']:,}"
    if "f1" not in result:
        return f"Accuracy is {result['exact_match']:.1f}%: {wrong} labelled inputs are wrong."
    threshold = result["wrong_below_f1"]
    rule = "no exact match" if threshold is None else f"F1 under {threshold:g}"
    return (
        f"Exact match is {result['exact_match']:.1f} and F1 is {result['f1']:.1f}: "
        f"{wrong} answers are wrong ({rule})."
    )


def top(summary: Summary) -> str:
    result = summary["evaluation"]
    if result["top"] == result["count"]:
        return f"With only {result['count']} answers to go by, the figures below are rough."
    shares = {name: signal["top"]["exact_match"] for name, signal in result["signals"].items()}
    baseline = f"{shares['confidence']:.0f}% by confidence and " if "confidence" in shares else ""
    return (
        f"Of the {result['top']} riskiest, {shares['risk']:.0f}% are "
        f"{'exactly ' * ('f1' in result)}right, against {baseline}"
        f"{mean(result['random_draws']['exact_match']):.0f}% in random draws."
    )


def evaluated_signals(summary: Summary) -> list[tuple[str, dict[str, Any]]]:
    """The ranking's own signal first, and the baselines last. Empty if all are right, or wrong."""
    results, by = summary["evaluation"]["signals"], summary["settings"]["by"]
    names = [name for name in results if name != "risk" and "auroc" in results[name]]
    names.sort(key=lambda name: (name != by, name in ("confidence", "random")))
    return [(name, results[name]) for name in names]
