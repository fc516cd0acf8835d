"""A summary's findings in words, the same in the terminal and in the report."""

from askance.core.summaries.common import Summary
from askance.core.summaries.rank import (
    Declined,
    Evaluation,
    FirstLook,
    LabelledSummary,
    LearningSummary,
    RankSummary,
    SelectedSummary,
    SignalSummary,
)
from askance.modalities.array import ARRAY
from askance.modalities.catalogue import MODALITIES
from askance.modalities.modality import Modality
from askance.ranking.signals.catalogue import CALIBRATED, LEARNED, NOTHING, SIGNALS
from askance.tasks.catalogue import task_named, usual_task
from askance.tasks.task import Task

_SCORES = {
    "lsa": "how unlikely the trace is under a density of training traces",
    "mdsa": "the trace's Mahalanobis distance from the training traces",
    "dsa": "the trace's distance from its class, against the gap to the next class",
    "mlsa": "how unlikely the trace is under a Gaussian mixture of training traces",
    "knn": "the trace's distance from its nearest training traces",
}
_OTHER_ORDERS = {
    LEARNED: "the chance of error, as learned from your labels",
    CALIBRATED: "the chance of error, by the labels of the earlier run",
    "random": "one random order",
}
# Smaller differences than these are noise.
_SAME_LOSS, _SAME_AUROC = 0.002, 0.005


def modality_in(summary: Summary) -> Modality:
    """Return the modality of a run's inputs. Ready-made traces and predictions are arrays."""
    return MODALITIES.get(summary["inputs"]["kind"], ARRAY)


def task_in(summary: Summary) -> Task:
    if (model := summary.get("model")) and "task" in model:
        return task_named(model["task"])
    return task_named(summary["task"]) if "task" in summary else usual_task(modality_in(summary))


def noun(summary: Summary) -> str:
    return modality_in(summary).noun_in_reports


def meaning(signal: str) -> str:
    if signal in SIGNALS:
        return SIGNALS[signal].meaning
    score, _, section = signal.rpartition("_")
    if score in _SCORES:
        return f"{score}, on section {section} of the trace"
    return (_SCORES | _OTHER_ORDERS).get(signal, "a scorer of your own")


def ranked(summary: RankSummary) -> str:
    if (by := summary["settings"]["by"]) == NOTHING:
        return f"The {summary['inputs']['count']:,} {noun(summary)} are not ranked: {meaning(by)}."
    return f"Ranked {summary['inputs']['count']:,} {noun(summary)} by {meaning(by)} ({by})."


def traced(summary: Summary) -> str:
    inputs, model = summary["inputs"], summary["model"]
    assert model is not None
    return (
        f"Traced {inputs['count']:,} {noun(summary)} at {model['layer']} ({model['pooling']}), "
        f"{inputs['trace_width']:,} columns each."
    )


def learned(learning: LearningSummary) -> str:
    """Say what labels did to the chances of error and to the order, which may differ."""
    new, old = (learning["cross_validated"][name] for name in ("learned", "default"))
    chances = _change(old["log_loss"] - new["log_loss"], _SAME_LOSS)
    order = _change(new["auroc"] - old["auroc"], _SAME_AUROC)
    return (
        f"After learning from them, the chances of error are {chances}, and the order is {order}."
    )


def _change(gain: float, noise: float) -> str:
    return "about as good" if abs(gain) <= noise else "better" if gain > 0 else "worse"


def labelled(labels: LabelledSummary) -> list[str]:
    said = [
        f"{labels['count']:,} labels were given, and show {labels['wrong']:,} wrong predictions."
    ]
    if learning := labels["learning"]:
        said.append(learned(learning))
    if estimate := labels["estimate"]:
        span = "{:.1%} to {:.1%}".format
        said.append(
            f"Accuracy on all inputs is estimated at {estimate['accuracy']:.1%}, with a 95% "
            f"interval of {span(*estimate['interval'])}. As many labels drawn plainly at random "
            f"would give {span(*estimate['random_interval'])}."
        )
    return said


def selected(summary: Summary, picked: SelectedSummary) -> str:
    aim = {"errors": "that are risky and unlike one another", "accuracy": "to estimate accuracy"}
    how = "Fill in the label column of selected.csv"
    if task_in(summary).is_generative:
        how = "In selected.csv, put right or wrong under decision, or the answer under label"
    return (
        f"Selected {picked['count']:,} {noun(summary)} {aim[picked['for']]}. {how}, and pass that "
        "file as --labelled."
    )


def approximation(errors: dict[str, dict[str, float]]) -> str:
    each = ", ".join(f"{name} {error['spearman']:.3f}" for name, error in errors.items())
    sample = next(iter(errors.values()))["sample"]
    return f"Scores are approximate. Spearman with the exact ones, on {sample:,} inputs: {each}."


def quality(summary: RankSummary, result: Evaluation) -> str:
    wrong = f"{result['wrong']:,} of {result['count']:,}"
    if "mean_absolute_error" in result:
        return (
            f"{result['exact_match']:.1f}% of the predictions are within "
            f"{summary['settings']['tolerance']} of the label: {wrong} are wrong. The mean "
            f"absolute error is {result['mean_absolute_error']:.4g}."
        )
    if "f1" not in result:
        return f"Accuracy is {result['exact_match']:.1f}%: {wrong} labelled inputs are wrong."
    threshold = result["wrong_below_f1"]
    if "strict_match" in result and threshold is None:
        return (
            f"{result['exact_match']:.1f}% of the answers are right: {wrong} are wrong. By exact "
            f"match, {result['strict_match']:.1f}% would be right."
        )
    rule = "no exact match" if threshold is None else f"F1 under {threshold:g}"
    exact = result.get("strict_match", result["exact_match"])
    return (
        f"Exact match is {exact:.1f} and F1 is {result['f1']:.1f}: "
        f"{wrong} {task_in(summary).words.judged} are wrong ({rule})."
    )


def declined(apart: Declined, result: Evaluation | None) -> str:
    said = f"The model declines to answer {apart['count']:,} questions, which are counted apart."
    if result is None or not apart["graded"]:
        return said
    right = result["count"] - result["wrong"] + apart["rightly"]
    rightly = f" It is right to in {apart['rightly']:,}, which have no answer."
    share = right / (result["count"] + apart["graded"])
    return f"{said}{rightly if apart['rightly'] else ''} With them, {share:.1%} are right."


def first_look(result: Evaluation) -> FirstLook:
    """Return the errors at the top of each order. A released run knows only those of `top`."""
    if "first_look" in result:
        return result["first_look"]
    shares = {name: signal["top"]["exact_match"] for name, signal in result["signals"].items()}
    found = {n: round(result["top"] * (1 - s / 100)) for n, s in shares.items()}
    return {"count": result["top"], "found": found}


def order_quality(summary: RankSummary) -> str | None:
    """Say whether the ranking beats confidence, and how many errors its top holds."""
    result = summary.get("evaluation")
    if not result or not evaluated_signals(summary):
        return None
    look, own = first_look(result), result["signals"]["risk"]
    aside = ", with the declined aside" if summary.get("declined", {"count": 0})["count"] else ""
    mistakes = f"the {result['wrong']:,} mistakes" if result["wrong"] > 1 else "1 mistake"
    top = (
        f"Sorted by risk{aside}, the first {look['count'] / result['count']:.0%} hold "
        f"{look['found']['risk']:,} of {mistakes}"
    )
    expected = result["wrong"] * look["count"] / result["count"]
    by_chance = f"about {expected:,.{int(expected < 1)}f} by chance"
    rival, found = "the model's own confidence", look["found"].get("confidence")
    if found is None:
        low, high = (bound - 0.5 for bound in own["auroc_interval"])
        rival, top = "chance", f"{top}, against {by_chance}"
    else:
        low, high = own["gain_interval"]
        if low == high == 0 and found == look["found"]["risk"]:
            return f"{top}, against {by_chance}. The risk here is just {rival}."
        top = f"{top}, against {found:,} by {rival}"
        rival = "confidence"
    verdict = "beats" if low > 0 else "loses to" if high < 0 else "is about level with"
    return f"{top}. Over the whole list, askance {verdict} {rival}."


def evaluated_signals(summary: RankSummary) -> list[tuple[str, SignalSummary]]:
    """List the ranking's signal first and the baselines last; none if all are right, or wrong."""
    results = summary["evaluation"]["signals"] if summary["evaluation"] else {}
    by = summary["settings"]["by"]
    names = [n for n in results if n != "risk" and "auroc" in results[n] and by != NOTHING]
    names.sort(key=lambda name: (name != by, name in ("confidence", "random")))
    return [(name, results[name]) for name in names]
