"""The conclusions of an audit and of a taxonomy."""

from askance.auditing.findings import WORTH_A_LOOK
from askance.core.summaries.audit import Advice, AuditSummary, TaxonomySummary
from askance.pages.conclusions.conclusion import FEW, Conclusion, Point, Tone, counted, verb
from askance.pages.decision_sentences import share
from askance.pages.sentences import task_in
from askance.wordnet.relations import OVERLAPPING

_APPLY = Point(
    "Afterwards, write a corrected copy of the data.",
    command="askance apply DATA --decisions decisions.json",
)


def worth_checking(summary: AuditSummary) -> int:
    """Return how many of the first findings people should look at."""
    if not (advice := summary.get("advice")):
        return summary["inputs"]["count"] - summary["kinds"]["fine"]
    return advice["review"] if round(advice["review_finds"]) else 0


def of_audit(summary: AuditSummary) -> Conclusion:
    target, total = task_in(summary).words.target, summary["inputs"]["count"]
    advice, judged = summary.get("advice"), summary.get("labelled")
    count = round(advice["wrong_labels"]) if advice else total - summary["kinds"]["fine"]
    to_check = worth_checking(summary)
    among = f"of the {total:,} {target}s in this data ({share(count / total)})"
    if advice:
        more = "more " if judged else ""
        headline = f"About {count:,} {more}{among} {verb(count, 'is', 'are')} probably wrong."
    else:
        headline = f"{count:,} {among} {verb(count, 'looks', 'look')} wrong."
    if not to_check:
        headline = f"None of the {total:,} {target}s in this data stands out as wrong"
        headline += ", apart from those already judged." if judged else "."
    others = _other_faults(summary)
    found = [_how_found(summary, target), *others]
    tone = Tone.BAD if to_check else Tone.MIXED if others else Tone.GOOD
    certainty, steps = _certainty(summary), _steps(summary, to_check, advice)
    has_poor_experts = not advice and "classes" in summary
    if total < FEW or (has_poor_experts and summary["settings"]["rule"] == "posterior"):
        tone = Tone.UNKNOWN
        headline = f"askance cannot tell how many of these {total:,} {target}s are wrong."
        certainty = "The inputs are too few" if total < FEW else "The models are too poor a guide"
        certainty += f", so right {target}s may look suspect too."
        steps = [Point("Check the first few, or give more inputs or a better model.", "first")]
    return Conclusion(f"Which {target}s are wrong?", tone, headline, found, certainty, steps)


def _how_found(summary: AuditSummary, target: str) -> Point:
    if judged := summary.get("labelled"):
        return Point(f"People have judged {judged['count']:,} and found {judged['wrong']:,} wrong.")
    models = counted(len(summary["experts"]), "model")
    return Point(
        f"askance compared each {target} that the data gives as right with the view of {models}.",
        "first",
    )


def _other_faults(summary: AuditSummary) -> list[Point]:
    found = []
    if merges := summary.get("merges"):
        first, more = merges[0], len(merges) - 1
        rest = f" So may {counted(more, 'more pair')}." if more else ""
        said = f"“{first['a']}” and “{first['b']}” may be one class: they are mixed up on "
        found.append(Point(f"{said}{counted(first['inputs'], 'input')}.{rest}", "merge"))
    if repeats := summary.get("duplicates"):
        if leaked := repeats["in_reference"]:
            said = f"{counted(leaked, 'input')} {verb(leaked, 'is', 'are')} in the other data set"
            found.append(Point(f"{said} too, which flatters any test.", "duplicates"))
        elif copies := repeats["in_inputs"]:
            said = f"{counted(copies, 'input')} {verb(copies, 'looks', 'look')} like a copy"
            found.append(Point(f"{said} of another.", "duplicates"))
    return found


def _certainty(summary: AuditSummary) -> str:
    if not summary.get("advice"):
        return "Models make mistakes too, so this is a list to check and no count of wrong ones."
    if (judged := summary.get("labelled")) and judged["has_learned"]:
        return "This is an estimate that has learned from those judgements."
    return (
        "This is an estimate. It can be far too low where people were misled by hard inputs, "
        "until some are checked."
    )


def _steps(summary: AuditSummary, to_check: int, advice: Advice | None) -> list[Point]:
    if not to_check and summary.get("labelled"):
        stop = f"Stop checking: fewer than one in {WORTH_A_LOOK} of the next is wrong."
        return [Point(stop), _APPLY]
    if not to_check:
        return [Point("To confirm that, have someone check the first few in review.html.")]
    steps = [
        Point(f"Have someone check the {to_check:,} most suspect, in review.html.", "first"),
        _APPLY,
    ]
    if advice and advice["without_review"] != "keep":
        first = f"the top {counted(advice['likely_wrong'], 'row')} of findings.csv"
        act = f"take the suggestion for {first}"
        if advice["without_review"] == "drop":
            act = f"leave out {first}"
        steps.append(Point(f"If nobody can check, and the data is for training, {act}."))
    return steps


def of_taxonomy(summary: TaxonomySummary) -> Conclusion:
    total, known, relations = (
        summary["inputs"]["count"],
        summary["classes_in_wordnet"],
        summary["relations"],
    )
    same, overlapping = relations["synonym"], sum(relations[name] for name in OVERLAPPING)
    kinds = {
        "synonym": ("name one thing twice", same),
        "ancestor": ("have one class that is a kind of the other", relations["ancestor"]),
        "part_of": ("are a part and its whole", relations["part_of"]),
        "inherited_part_of": (
            "are a part and a kind of its whole",
            relations["inherited_part_of"],
        ),
    }
    found = [
        Point(f"Pairs that {what}: {count:,}.", name)
        for name, (what, count) in kinds.items()
        if count
    ]
    tone, headline = Tone.GOOD, f"No two of the {total:,} classes overlap in meaning."
    step = Point("Check that each name was taken in the sense that you mean.", "senses")
    if overlapping:
        tone = Tone.BAD if same or relations["ancestor"] else Tone.MIXED
        headline = (
            f"Some of the {total:,} classes overlap, so a model can be marked wrong for a right "
            "answer."
        )
        act = "Merge the pairs that name one thing. For the others, accept" if same else "Accept"
        step = Point(f"{act} either class of a pair as right.", found[0].anchor)
    elif known < 2 or 2 * known < total:
        tone, headline = Tone.UNKNOWN, "Too few of the class names are English nouns to compare."
        step = Point("Give plain English names, or audit the labels, which needs none.")
    certainty = (
        f"This goes by the names alone. An English dictionary knows {known:,} of them, and a name "
        "may be taken in the wrong sense."
    )
    question = "Which classes should never have been apart?"
    return Conclusion(question, tone, headline, found, certainty, [step])
