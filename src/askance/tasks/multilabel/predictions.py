"""A multi-label model's predictions, how far to doubt them, and whether they are right."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from askance.arrays import Array
from askance.core.classes import Classes, same_classes
from askance.core.inputs import Target
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions, Verdicts, percent, quoted
from askance.core.reviews import Remarks
from askance.errors import AskanceError, listing
from askance.inputs.classes import read_classes
from askance.ranking.doubt import USUAL_LOG_ODDS, Witness, log_odds_of_confidence
from askance.ranking.evidence import Doubt, Views, numbered
from askance.tasks.classify.matching import match_labels, placeholder_note, placeholders
from askance.tasks.multilabel.label_sets import label_sets

_TOLERATED_DISPUTES = 0.1
# No model is surer of a label than this, and one that gives no probabilities is this sure.
_MOST_LOG_ODDS, _BARE_LOG_ODDS = 30.0, 3.0
_NAMED_LABELS, _LEAST_NAMED_DOUBT = 3, 0.05


@dataclass(frozen=True, kw_only=True)
class Tagged(Predictions):
    """Predicted labels. The confidence is that of the label which the model is least sure of.

    Attributes:
        marked: Rows × labels, true where a label is predicted.
        log_odds: Rows × labels, for each label's applying.
    """

    classes: Classes = field()
    marked: Array
    log_odds: Array
    has_chances: bool

    @property
    def suggested_classes(self) -> Classes:
        return self.classes

    def shown(self, row: int) -> str:
        return " · ".join(json.loads(self.values[row])) or "no label"

    def belief_in_words(self, row: int) -> list[str]:
        chances, marked = expit(self.log_odds[row]), self.marked[row]
        doubts = np.where(marked, 1 - chances, chances)
        least_sure = np.argsort(-doubts, kind="stable")[:_NAMED_LABELS].tolist()
        named = [
            f"{quoted(self.classes.titles[n])} at {percent(chances[n])}"
            for place, n in enumerate(least_sure)
            if not place or doubts[n] >= _LEAST_NAMED_DOUBT
        ]
        return [f"The model is least sure of {', '.join(named)}."] if self.has_chances else []

    def suggestion(self, row: int) -> Remarks:
        return {"suggested": np.flatnonzero(self.marked[row]).tolist()}

    def spelled_alike(self, target: Target) -> Target:
        ((numbers, unknown),) = label_sets([target], self.classes)
        return [*(self.classes.titles[n] for n in sorted(numbers)), *sorted(unknown)]


def classes_of(names: list[str] | None, count: int, declared: Classes | None = None) -> Classes:
    own = read_classes(names) if names else Classes.numbered(count)
    if len(declared or own) != count:
        raise AskanceError(
            f"{len(declared or own)} class names were given, but the model scores {count} labels; "
            "give one name for each, in the model's order."
        )
    return declared or own


def read_tagged(outputs: Outputs, declared: Classes | None) -> Tagged:
    arrays, names = outputs.arrays, outputs.stored.identity["classes"]
    scores = arrays["scores"].astype(np.float64)
    classes = classes_of(names, scores.shape[1], declared)
    order = same_classes(classes.names, classes_of(names, scores.shape[1]).names)
    if outputs.inputs.label_names is not None:
        classes = match_labels(classes, outputs.inputs).classes
    if not outputs.stored.gives_logits and scores.min() >= 0 and scores.max() <= 1:
        with np.errstate(divide="ignore"):
            scores = np.log(scores) - np.log1p(-scores)
    most = _BARE_LOG_ODDS if "bare" in arrays else _MOST_LOG_ODDS
    log_odds = np.clip(scores, -most, most)[:, order]
    marked = np.asarray(arrays["chosen"])[:, order] if "chosen" in arrays else log_odds > 0
    confidence = expit(np.where(marked, log_odds, -log_odds).min(axis=1))
    texts: dict[bytes, str] = {}

    def text(row: Array) -> str:
        if (key := row.tobytes()) not in texts:
            texts[key] = as_cell([classes.titles[n] for n in np.flatnonzero(row)])
        return texts[key]

    return Tagged(
        list(map(text, marked)),
        arrays.get("confidence") if "bare" in arrays else confidence,
        classes=classes,
        marked=marked,
        log_odds=log_odds,
        has_chances="bare" not in arrays,
    )


def as_cell(labels: Target) -> str:
    return json.dumps(labels, ensure_ascii=False)


def judge_tags(predictions: Tagged, targets: Mapping[int, Target]) -> Verdicts | str:
    """Call a prediction right if it has just the right labels. F1 says how near it is."""
    classes, notes = predictions.classes, []
    blank = placeholders({each[0] for each in targets.values() if len(each) == 1}, classes)
    kept = {row: each for row, each in targets.items() if len(each) != 1 or each[0] not in blank}
    if blank:
        notes.append(placeholder_note(blank, len(targets) - len(kept)))
    try:
        sets = label_sets(list(kept.values()), classes)
    except AskanceError as error:
        return str(error)
    known, unknown = (np.array([len(each[side]) for each in sets], int) for side in (0, 1))
    strangers = set[str]().union(*(each.unknown for each in sets))
    if unknown.sum() > known.sum():
        return str(classes.lacks(strangers))
    if strangers:
        notes.append(
            f"{np.count_nonzero(unknown):,} inputs have a label that the model has no class for "
            f"({listing(sorted(strangers))}), so their predictions count as wrong."
        )
    rows = np.array(list(kept), np.intp)
    of_label = np.repeat(np.arange(len(rows)), known)
    hits = predictions.marked[rows[of_label], [n for each in sets for n in each.numbers]]
    shared = np.bincount(of_label, hits, len(rows))
    total = known + unknown + predictions.marked[rows].sum(axis=1)
    f1 = np.where(total > 0, 2 * shared / np.maximum(total, 1), 1.0)
    return Verdicts(rows, 2 * shared == total, f1, tuple(notes))


def doubt_tags(views: Views) -> Doubt:
    """Return the log-odds that any label is wrong. Experts are pooled label by label."""
    # Experts are matched by the model's own class names, whatever --classes calls them.
    own = read_tagged(views.outputs, None)
    signs = np.where(own.marked, 1.0, -1.0)
    alone = _against_all(signs * own.log_odds)
    if not own.has_chances:
        alone = np.full(len(alone), USUAL_LOG_ODDS)
        alone = alone if own.confidence is None else log_odds_of_confidence(own.confidence)
    total, weights, witnesses = own.log_odds.copy(), 1.0, []
    for expert in views.experts:
        assert isinstance(expert, Tagged)
        order = same_classes(own.classes.names, expert.classes.names)
        log_odds, agrees = expert.log_odds[:, order], expert.marked[:, order] == own.marked
        witnesses.append(Witness(expit(-_against_all(signs * log_odds)), agrees.all(axis=1)))
        weight = witnesses[-1].weight(alone, _TOLERATED_DISPUTES)
        total, weights = total + weight * log_odds, weights + weight
    with_experts = _against_all(signs * total / weights) if witnesses else alone
    if witnesses and not own.has_chances and own.confidence is not None:
        with_experts = (with_experts + alone) / 2
    features = {"labels": np.log1p(own.marked.sum(axis=1))}
    return Doubt(
        None if own.confidence is None else alone,
        with_experts,
        numbered("expert", witnesses),
        features,
    )


def _against_all(log_odds_for: Array) -> Array:
    """Return the log-odds that not all of a row's independent decisions are right."""
    log_all = -np.logaddexp(0, -log_odds_for).sum(axis=1)
    return np.asarray(np.log(-np.expm1(log_all)) - log_all)
