"""An audit's and a taxonomy's findings in words, the same in the terminal and in the report."""

from askance.auditing.findings import WORTH_A_LOOK
from askance.core.summaries.audit import Advice, AuditSummary, TaxonomySummary
from askance.errors import listing
from askance.pages.sentences import noun, task_in

KINDS = {
    "wrong_label": "the experts clearly prefer another label or answer",
    "several_objects": "the label and another class may both be there",
    "overlapping_classes": "the label and the experts' answer can hardly be told apart",
    "unclear_input": "the experts lean another way, but none stands out",
    "cropped_away": "the label fits the whole picture, but not the crop that models see",
    "fine": "nothing much speaks against the label, or it was judged",
}
RELATIONS = {
    "synonym": ("One thing twice", "Two classes for one thing. Merge them."),
    "ancestor": ("A kind of the other", "Every input of the narrower class fits both."),
    "part_of": ("A part and its whole", "A picture of the whole often shows both."),
    "inherited_part_of": (
        "A part and a kind of its whole",
        "One is a part of something that the other is a kind of.",
    ),
    "homonym": (
        "Namesakes",
        "Two things that share a name or a nickname. Keep them apart, but expect mix-ups.",
    ),
    "sibling": ("Close kin", "Two kinds of one thing, and so the likeliest to be confused."),
}


def findings(summary: AuditSummary) -> list[str]:
    said, advice = [audited(summary)], summary.get("advice")
    if judged := summary.get("labelled"):
        said.insert(
            0, f"{judged['count']:,} labels were judged, {judged['wrong']:,} of them wrong."
        )
    if advice:
        said[-1:] = [counted(summary, advice), advised(summary, advice)]
    if merges := summary.get("merges"):
        pairs = (f"{pair['a']} and {pair['b']} ({pair['inputs']:,})" for pair in merges)
        said.append(f"Classes to merge, and the inputs that are mixed up: {listing(pairs, 3)}.")
    return [*said, *repeated(summary), baselines(summary)]


def counted(summary: AuditSummary, advice: Advice) -> str:
    count, judged = round(advice["wrong_labels"]), summary.get("labelled")
    share = advice["wrong_labels"] / summary["inputs"]["count"]
    said = f"About {count:,} {'more ' if judged else ''}of {summary['inputs']['count']:,} labels"
    said += f" ({share:.1%}) are wrong."
    if judged and judged["has_learned"]:
        return f"{said} More decisions will sharpen that."
    return (
        f"{said} Mistakes that follow the content look like hard inputs, and are not counted "
        "until you pass some decisions as --labelled."
    )


def advised(summary: AuditSummary, advice: Advice) -> str:
    said = f"Review the first {advice['review']:,}, to find about {advice['review_finds']:,.0f}"
    said += f"; after those, fewer than one in {WORTH_A_LOOK} is wrong."
    is_spent = round(advice["review_finds"]) == 0
    if is_spent and summary.get("labelled"):
        return f"You can stop: fewer than one in {WORTH_A_LOOK} of the next labels is wrong."
    if is_spent:
        return "No label stands out. To check that, review the first few, and pass --labelled."
    if advice["without_review"] == "keep":
        return f"{said} If nobody can, change nothing, as each is likelier right than wrong."
    right, first = advice["suggestions_right"], f"the first {advice['likely_wrong']:,}"
    if advice["without_review"] == "relabel":
        return f"{said} If nobody can, relabel {first}: {right:.0%} of their suggestions are right."
    why = f"only about {right:.0%} of the suggestions are right" if right else "these are estimates"
    return f"{said} If nobody can, drop {first} from training data, and do not relabel: {why}."


def repeated(summary: AuditSummary) -> list[str]:
    said = []
    if found := summary.get("duplicates"):
        if found["in_inputs"]:
            said.append(
                f"Duplicates, exact or near: {found['in_inputs']:,} of the {noun(summary)}."
            )
        if (leaked := found["in_reference"]) is not None:
            said.append(
                f"{leaked:,} are in the reference too." if leaked else "None is in the reference."
            )
    if outliers := summary.get("outliers"):
        said.append(f"{outliers:,} {'are outliers' if outliers > 1 else 'is an outlier'}.")
    return [" ".join(said)] if said else []


def audited(summary: AuditSummary) -> str:
    count, experts = summary["inputs"]["count"], len(summary["experts"])
    suspects = count - summary["kinds"]["fine"]
    classes = f" over {summary['classes']:,} classes" if "classes" in summary else ""
    return (
        f"{suspects:,} of {count:,} {noun(summary)} ({suspects / count:.1%}) have a suspect label, "
        f"by {experts} {'experts' if experts > 1 else 'expert'}{classes}."
    )


def baselines(summary: AuditSummary) -> str:
    if "consensus_misses" not in summary:
        count, task = summary["any_expert_disagrees"], task_in(summary)
        if task.takes_tolerance:
            return f"For comparison, {count:,} lie three standard deviations from some expert."
        return f"For comparison, some expert misses {count:,} {task.words.target}s."
    return (
        f"For comparison, some expert disagrees with {summary['any_expert_disagrees']:,} labels, "
        f"and {summary['consensus_misses']:,} are consensus misses, in no expert's top "
        f"{summary['settings']['top_k']}; "
        f"{summary['consensus_misses_found']:,} of them are suspect."
    )


def related(summary: TaxonomySummary) -> str:
    found = [f"{n:,} {name.replace('_', ' ')}" for name, n in summary["relations"].items() if n]
    return (
        f"{summary['classes_in_wordnet']:,} of {summary['inputs']['count']:,} classes are in "
        f"WordNet. Related pairs: {', '.join(found) or 'none'}."
    )
