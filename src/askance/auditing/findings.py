"""A score, a kind, a suggested label and a reason for every input."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array
from askance.auditing.pooling import Panel
from askance.wordnet.hierarchy import LIVING_THING, PHYSICAL_THING, Hierarchy

KINDS = (
    "wrong_label",
    "several_objects",
    "overlapping_classes",
    "unclear_input",
    "cropped_away",
    "fine",
)
RULES = ("pooled", "consensus")

# A rival whose probability leads the label's by less than this is no clear answer.
_CLEAR_LEAD = 0.3
# Classes this many steps apart in WordNet are seldom taken for each other, so both may be there.
_FAR_STEPS = 7
# With few classes an input seldom shows two of them, and a far rival is simply right.
_MANY_CLASSES = 50
# What remains of the rival's lead, for each reason why the label may be right too.
_BOTH_MAY_APPLY = 2 / 3
_UNCROPPED_GAIN = 0.4


@dataclass
class Findings:
    """A finding for every input, in the inputs' own order."""

    scores: Array
    kinds: list[str]
    suggested: Array
    reasons: list[str]


def default_k(class_count: int) -> int:
    """Return the k of a consensus miss: Liem and Panichella's 5, from 100 classes up.

    With fewer classes it is less, as the top 5 of ten hold nearly any label.
    """
    return min(5, max(1, class_count // 20))


def find(
    panel: Panel,
    titles: Sequence[str],
    hierarchy: Hierarchy,
    overlaps: Mapping[frozenset[int], str],
    *,
    rule: str,
    k: int,
    can_show_two: bool,
) -> Findings:
    given, rival, width = panel.given, panel.rival, panel.class_count
    for_label, for_rival = panel.given_chance, panel.rival_chance
    pairs = [frozenset(pair) for pair in zip(given.tolist(), rival.tolist(), strict=True)]
    overlap = np.array([pair in overlaps for pair in pairs])
    suspect = (panel.lead >= 0) & (rival != given)
    if rule == "consensus":
        suspect = panel.consensus_misses(k)
    steps, things = np.full(len(given), np.nan), hierarchy.kinds_of(PHYSICAL_THING)
    steps[suspect] = hierarchy.steps(given[suspect], rival[suspect])
    has_room = width > 2 and can_show_two
    far = (
        (steps >= _FAR_STEPS) & things[given] & things[rival] & (width >= _MANY_CLASSES) & has_room
    )
    split = (for_label >= 0.2) & (for_label + for_rival >= 0.8) & ~(steps < _FAR_STEPS) & has_room
    clear = for_rival - for_label >= _CLEAR_LEAD
    kinds = np.select(
        [~suspect, overlap & (for_label + for_rival >= 0.5), split | (far & clear), clear],
        ["fine", "overlapping_classes", "several_objects", "wrong_label"],
        "unclear_input",
    ).tolist()
    if rule == "consensus":  # the misses first, and among them the lowest entropy
        scores = suspect * (1 - panel.entropy.astype(float) / (2 * np.log2(width)))
    else:
        # An animal is of one species, but a bus can be a minibus and a school bus.
        living = hierarchy.kinds_of(LIVING_THING)
        excuses = (far | overlap).astype(int) + ~(living[given] & living[rival])
        applies = ~np.isnan(steps) & (width >= _MANY_CLASSES)
        scores = panel.doubt(_BOTH_MAY_APPLY ** (excuses * applies))

    experts = len(panel.opinions)
    answers = np.array([opinion.top_classes[:, 0] for opinion in panel.opinions])
    votes = (answers == rival).sum(axis=0)
    reasons = [
        f"The experts give {titles[n]} {p:.0%}."
        for n, p in zip(given.tolist(), for_label.tolist(), strict=True)
    ]
    entropy = panel.entropy
    for row in np.flatnonzero(suspect).tolist():
        label, answer = titles[given[row]], titles[rival[row]]
        who = {0: "The experts lean to", experts: f"All {experts} experts say"}.get(
            votes[row], f"{votes[row]} of {experts} experts {'say' if votes[row] > 1 else 'says'}"
        )
        if votes[row] == experts <= 2:
            who = "The expert says" if experts == 1 else "Both experts say"
        fact = f"{who} {answer} ({for_rival[row]:.0%}, against {for_label[row]:.0%} for {label})"
        if kinds[row] == "overlapping_classes":
            reasons[row] = f"{fact}, but the classes overlap: {overlaps[pairs[row]]}"
        elif kinds[row] == "several_objects":
            sign = "they see both" if split[row] else "the two are too unlike to be mixed up"
            reasons[row] = f"{fact}; {sign}, so the input may show both."
        elif kinds[row] == "unclear_input":
            reasons[row] = (
                f"No class stands out: {answer} gets {for_rival[row]:.0%} and {label} "
                f"{for_label[row]:.0%}, with an entropy of {entropy[row]:.1f} of "
                f"{np.log2(width):.1f} bits."
            )
        else:
            reasons[row] = f"{fact}."
    return Findings(scores, kinds, np.where(suspect, rival, given), reasons)


def mark_cropped(
    findings: Findings, rows: Array, cropped: Panel, whole: Panel, titles: Sequence[str]
) -> None:
    """Mark the labels that fit only the whole picture, from the experts' two looks at `rows`."""
    before, after, doubt = cropped.given_chance, whole.given_chance, whole.doubt()
    for place in np.flatnonzero((doubt < 0.5) & (after - before >= _UNCROPPED_GAIN)):
        row, label = rows[place], whole.given[place]
        findings.kinds[row], findings.suggested[row] = "cropped_away", label
        findings.scores[row] = (findings.scores[row] + doubt[place]) / 2
        findings.reasons[row] = (
            f"The experts give {titles[label]} {before[place]:.0%} on the crop that they usually "
            f"see, but {after[place]:.0%} on the whole picture."
        )


def mark_conflicts(
    findings: Findings,
    copies: Sequence[Array],
    panel: Panel,
    ids: Sequence[str],
    titles: Sequence[str],
) -> int:
    """Flag identical inputs whose labels differ, and return how many sets of them there are.

    The commonest label of a set stands; between equals, the one that the experts believe more.
    """
    given, belief, conflicts = panel.given, panel.given_chance, 0
    for rows in copies:
        counts = Counter(given[rows].tolist())
        if len(counts) == 1:
            continue
        conflicts += 1
        best = max(rows, key=lambda row: (counts[given[row]], belief[row]))
        dissenter = next(row for row in rows if given[row] != given[best])
        is_tied = sum(count == counts[given[best]] for count in counts.values()) > 1
        for row in rows:
            loses = given[row] != given[best]
            twin = best if loses else dissenter
            fact = f"Its duplicate {ids[twin]} is labelled {titles[given[twin]]}."
            findings.reasons[row] = f"{fact} {findings.reasons[row]}"
            if loses:
                findings.kinds[row], findings.suggested[row] = "wrong_label", given[best]
                findings.scores[row] = (1 + findings.scores[row]) / 2
            elif is_tied and findings.kinds[row] == "fine":
                findings.kinds[row], findings.scores[row] = "unclear_input", 0.5
    return conflicts
