"""Experts whose word should not be taken at face value."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from askance.arrays import Array
from askance.auditing.experts import Opinion, floored_logs

_LEAST_INPUTS, _LEAST_TO_COUNT = 20, 100
_LEAST_KAPPA = 0.1
# Two classes that cannot be told apart are each taken for the other half of the time.
_SWAPPED_SHARE, _SWAPPED_INPUTS, _MOST_SWAPS_NAMED = 0.7, 5, 5
# One ResNet-50 behind two ways of cropping reaches 0.96 and 0.65; distinct models stay under 0.8.
_TWIN_CORRELATION = 0.93
_TWIN_MISTAKES = 0.55


def is_near_chance(opinion: Opinion, given: Array) -> bool:
    """Tell by Cohen's kappa whether an expert only guesses, or names the commonest class."""
    answers = opinion.top_classes[:, 0]
    width = max(answers.max(), given.max()) + 1
    by_luck = np.bincount(answers, minlength=width) @ np.bincount(given, minlength=width)
    chance = by_luck / len(given) ** 2
    beyond = np.mean(answers == given) - chance
    return len(given) >= _LEAST_INPUTS and bool(beyond < _LEAST_KAPPA * (1 - chance))


def swapped_classes(answers: Array, given: Array) -> list[list[int]]:
    """Find the pairs or rings of classes in which each is nearly always taken for the next."""
    width = int(max(answers.max(initial=0), given.max(initial=0))) + 1
    pairs, counts = np.unique(given.astype(np.int64) * width + answers, return_counts=True)
    labels, taken_for = np.divmod(pairs, width)
    is_usual = counts >= np.maximum(_SWAPPED_SHARE * np.bincount(given)[labels], _SWAPPED_INPUTS)
    following = dict(zip(labels[is_usual].tolist(), taken_for[is_usual].tolist(), strict=True))
    rings = []
    while following:
        path = [next(iter(following))]
        while (step := following.pop(path[-1], None)) is not None:
            path.append(step)
        if len(ring := path[path.index(path[-1]) : -1]) > 1:
            rings.append(ring)
    return rings


def swap_warnings(name: str, answers: Array, given: Array, titles: Sequence[str]) -> list[str]:
    return [
        f"{name} nearly always takes {' and '.join(titles[n] for n in ring[:5])} for each other, "
        "so these seem swapped; check the order of its classes or columns against the labels."
        for ring in swapped_classes(answers, given)[:_MOST_SWAPS_NAMED]
    ]


def expert_warnings(opinions: Sequence[Opinion], given: Array, titles: Sequence[str]) -> list[str]:
    warnings = []
    for opinion in opinions:
        warnings += swap_warnings(opinion.name, opinion.top_classes[:, 0], given, titles)
        accuracy = np.mean(opinion.top_classes[:, 0] == given)
        if is_near_chance(opinion, given):
            warnings.append(
                f"{opinion.name} is near chance: it agrees with {accuracy:.1%} of the labels. "
                "Check that its rows and classes are in the labels' order."
            )
        elif accuracy > 0.999 and len(given) >= 500:
            warnings.append(
                f"{opinion.name} agrees with {accuracy:.2%} of the labels. If it was trained on "
                "them, it repeats their mistakes; use out-of-fold predictions."
            )
    for first, second in combinations(opinions, 2):
        if len(given) >= _LEAST_INPUTS and _are_twins(first, second, given):
            warnings.append(
                f"{first.name} and {second.name} look like the same model: they are one expert, "
                "not two. Replace one with a model of another design."
            )
    return warnings


def why_no_count(opinions: Sequence[Opinion], given: Array, titles: Sequence[str]) -> str | None:
    """Say why these experts cannot tell how many labels are wrong, if they cannot."""
    if len(given) < _LEAST_TO_COUNT:
        return None
    if all(is_near_chance(opinion, given) for opinion in opinions):
        return "every expert is near chance"
    disputes = np.concatenate([o.top_chances[o.top_classes[:, 0] != given, 0] for o in opinions])
    if len(disputes) and np.mean(disputes >= 1 - 1e-6) > 0.9:
        return "the experts are always certain, so their own mistakes look like wrong labels"
    if len(titles) > opinions[0].top_classes.shape[1] * 4 or opinions[0].is_partial:
        return None
    sizes = np.bincount(given, minlength=len(titles))
    chances = [
        np.bincount(o.top_classes.ravel(), o.top_chances.ravel(), len(sizes)) for o in opinions
    ]
    ratios = np.where(sizes >= _LEAST_INPUTS, np.mean(chances, axis=0) / np.maximum(sizes, 1), 1)
    if (is_off := (ratios > 3) | (ratios < 0.02)).any():
        how = "more" if ratios[is_off.argmax()] > 1 else "less"
        return f"the experts expect {titles[int(is_off.argmax())]} far {how} often than it is given"
    return None


def _are_twins(first: Opinion, second: Opinion, given: Array) -> bool:
    """Tell whether two experts share their mistakes and hesitations, and not just their hits."""
    answers = np.array([first.top_classes[:, 0], second.top_classes[:, 0]])
    mistakes = answers[:, (answers != given).any(axis=0)]
    if mistakes.size and np.mean(mistakes[0] == mistakes[1]) < _TWIN_MISTAKES:
        return False
    doubts = [floored_logs(1 - opinion.top_chances[:, 0]) for opinion in (first, second)]
    if min(map(np.ptp, doubts)) == 0:
        return bool((doubts[0] == doubts[1]).all() and (answers[0] == answers[1]).all())
    return bool(np.corrcoef(doubts)[0, 1] > _TWIN_CORRELATION)
