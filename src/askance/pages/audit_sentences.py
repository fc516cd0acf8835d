"""An audit's and a taxonomy's findings in words, the same in the terminal and in the report."""

from askance.core.summaries.audit import AuditSummary, TaxonomySummary
from askance.pages.sentences import noun

KINDS = {
    "wrong_label": "the experts clearly prefer another class or answer",
    "several_objects": "the label and another class may both be there",
    "overlapping_classes": "the label and the experts' answer can hardly be told apart",
    "unclear_input": "no class or answer stands out",
    "cropped_away": "the label fits the whole picture, but not the crop that models see",
    "fine": "the experts believe the label most, or it passes the rule",
}
RELATIONS = {
    "synonym": "Two classes for one thing. Merge them.",
    "ancestor": "One class is a kind of the other, so every input of it fits both.",
    "part_of": "One is a part of the other, so a picture of the whole often shows both.",
    "inherited_part_of": "One is a part of something that the other is a kind of.",
    "homonym": "One name with two meanings. Labellers and search engines mix these up.",
    "sibling": "Directly under one parent, and so the likeliest to be confused.",
}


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
        return f"For comparison, some expert misses {summary['any_expert_disagrees']:,} answers."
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
