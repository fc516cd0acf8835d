"""A score, a kind, a suggested label and a reason for every input."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from askance.arrays import Array
from askance.auditing.pooling import Panel
from askance.auditing.posterior import posterior_of
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.lexicon import LIVING_THING, PHYSICAL_THING

KINDS = (
    "wrong_label",
    "several_objects",
    "overlapping_classes",
    "unclear_input",
    "cropped_away",
    "fine",
)
RULES = ("posterior", "pooled", "consensus")

# A rival whose probability leads the label's by less than this is no clear answer.
_CLEAR_LEAD = 0.3
# Classes this many steps apart in WordNet are seldom taken for each other, so both may be there.
_FAR_STEPS = 7
# With few classes an input seldom shows two of them, and a far rival is simply right.
_MANY_CLASSES = 50
# What remains of the rival's lead, for each reason why the label may be right too.
_BOTH_MAY_APPLY = 2 / 3
_UNCROPPED_GAIN, _LEAST_WHOLESALE = 0.4, 10
# Reviewing is worth its time while one label in this many is wrong.
WORTH_A_LOOK = 10


@dataclass
class Findings:
    """A finding for every input, in the inputs' own order.

    `of_rival` is the chance that the suggestion is right; None unless the scores are chances too.
    """

    scores: Array
    kinds: list[str]
    reasons: list[str]
    of_rival: Array | None = None


@dataclass(kw_only=True)
class ClassFindings(Findings):
    rivals: Array


def default_k(class_count: int) -> int:
    """Return the k of a consensus miss: Liem and Panichella's 5, from 100 classes up.

    With fewer classes it is less, as the top 5 of ten hold nearly any label.
    """
    return min(5, max(1, class_count // 20))


class _Pairs(NamedTuple):
    """How each suspect's label and rival are related, and what then remains of the rival's lead."""

    overlap: Array
    far: Array
    steps: Array
    credence: Array

    @classmethod
    def of(
        cls,
        panel: Panel,
        suspect: Array,
        hierarchy: Hierarchy,
        overlaps: Mapping[frozenset[int], str],
        has_room: bool,
    ) -> "_Pairs":
        given, rival, has_many = panel.given, panel.rival, panel.class_count >= _MANY_CLASSES
        overlap, steps = np.zeros(len(given), bool), np.full(len(given), np.nan)
        ends = given[suspect], rival[suspect]
        overlap[suspect] = [frozenset(pair) in overlaps for pair in np.transpose(ends).tolist()]
        steps[suspect] = hierarchy.steps(*ends)
        things, living = map(hierarchy.kinds_of, (PHYSICAL_THING, LIVING_THING))
        far = (steps >= _FAR_STEPS) & things[given] & things[rival] & has_many & has_room
        # An animal is of one species, but a bus can be a minibus and a school bus.
        excuses = (far | overlap).astype(int) + ~(living[given] & living[rival])
        return cls(
            overlap, far, steps, _BOTH_MAY_APPLY ** (excuses * (~np.isnan(steps) & has_many))
        )


def find(
    panel: Panel,
    titles: Sequence[str],
    hierarchy: Hierarchy,
    overlaps: Mapping[frozenset[int], str],
    *,
    rule: str,
    k: int,
    can_show_two: bool,
    outliers: Array,
    seed: int,
) -> ClassFindings:
    given, width, posterior = panel.given, panel.class_count, None
    has_room = width > 2 and can_show_two
    suspect = (panel.lead >= 0) & (panel.rival != given)
    if rule == "consensus":  # the misses first, and among them the lowest entropy
        suspect = panel.consensus_misses(k)
        scores = suspect * (1 - panel.entropy.astype(float) / (2 * np.log2(width)))
    else:
        credence = _Pairs.of(panel, suspect, hierarchy, overlaps, has_room).credence
        scores = panel.doubt(credence)
        if rule == "posterior":
            posterior = posterior_of(panel, credence, outliers, seed)
            panel, scores = replace(panel, rival=posterior.rival), posterior.wrong
            suspect |= scores >= 0.5
    rival, for_label, for_rival = panel.rival, panel.given_chance, panel.rival_chance
    overlap, far, steps, _ = _Pairs.of(panel, suspect, hierarchy, overlaps, has_room)
    split = (for_label >= 0.2) & (for_label + for_rival >= 0.8) & ~(steps < _FAR_STEPS) & has_room
    clear = for_rival - for_label >= _CLEAR_LEAD
    overlap &= for_label + for_rival >= 0.5
    shows_two = split | (far & clear)
    if posterior is not None:
        is_doubtful = (scores >= 1 / WORTH_A_LOOK) & ~_is_disputed_wholesale(panel)
        suspect &= (scores >= 0.5) | is_doubtful | overlap | shows_two
        clear &= scores >= 0.5
    kinds = np.select(
        [~suspect, overlap, shows_two, clear],
        ["fine", "overlapping_classes", "several_objects", "wrong_label"],
        "unclear_input",
    ).tolist()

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
            pair = frozenset((int(given[row]), int(rival[row])))
            reasons[row] = f"{fact}, but the classes overlap: {overlaps[pair]}"
        elif kinds[row] == "several_objects":
            sign = "they see both" if split[row] else "the two are too unlike to be mixed up"
            reasons[row] = f"{fact}; {sign}, so the input may show both."
        elif kinds[row] == "unclear_input" and for_rival[row] - for_label[row] >= _CLEAR_LEAD:
            reasons[row] = f"{fact}, but they are often wrong when no surer than that."
        elif kinds[row] == "unclear_input":
            reasons[row] = (
                f"No class stands out: {answer} gets {for_rival[row]:.0%} and {label} "
                f"{for_label[row]:.0%}, with an entropy of {entropy[row]:.1f} of "
                f"{np.log2(width):.1f} bits."
            )
        else:
            reasons[row] = f"{fact}."
    findings = ClassFindings(scores, kinds, reasons, rivals=rival.copy())
    if posterior is not None:
        findings.of_rival = posterior.of_rival
        for row in np.flatnonzero(suspect & (posterior.stray >= 0.5)).tolist():
            kinds[row], findings.rivals[row] = "unclear_input", given[row]
            reasons[row] = f"It is unlike any other input, and may fit no class. {reasons[row]}"
    return findings


def _is_disputed_wholesale(panel: Panel) -> Array:
    """Mark the labels of classes that the experts seldom name, as is usual for a rare one."""
    sizes, disputed = np.bincount(panel.given), np.bincount(panel.given, panel.lead > 0)
    return np.asarray(((sizes >= _LEAST_WHOLESALE) & (disputed > sizes / 2))[panel.given])


def mark_cropped(
    findings: ClassFindings, rows: Array, cropped: Panel, whole: Panel, titles: Sequence[str]
) -> None:
    """Mark the labels that fit only the whole picture, from the experts' two looks at `rows`."""
    before, after, doubt = cropped.given_chance, whole.given_chance, whole.doubt()
    for place in np.flatnonzero((doubt < 0.5) & (after - before >= _UNCROPPED_GAIN)):
        row, label = rows[place], whole.given[place]
        findings.kinds[row], findings.rivals[row] = "cropped_away", label
        findings.scores[row] = min(findings.scores[row], (findings.scores[row] + doubt[place]) / 2)
        findings.reasons[row] = (
            f"The experts give {titles[label]} {before[place]:.0%} on the crop that they usually "
            f"see, but {after[place]:.0%} on the whole picture."
        )


def mark_conflicts(
    findings: ClassFindings,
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
                findings.kinds[row], findings.rivals[row] = "wrong_label", given[best]
                findings.scores[row] = (1 + findings.scores[row]) / 2
            elif is_tied and findings.kinds[row] == "fine":
                findings.kinds[row], findings.scores[row] = "unclear_input", 0.5
                findings.rivals[row] = given[row]
    return conflicts
