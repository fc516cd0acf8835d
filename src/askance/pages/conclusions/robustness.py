"""The conclusions of fuzzing, of a replay and of coverage."""

from askance.core.summaries.fuzz import CoverSummary, FuzzSummary, ReplaySummary
from askance.pages.conclusions.conclusion import Conclusion, Point, Tone, counted, verb
from askance.pages.decision_sentences import share
from askance.pages.fuzz_sentences import domain_in

_LARGE_GAP = 0.05


def of_fuzzing(summary: FuzzSummary) -> Conclusion:
    question, settings = "Which inputs break the model?", summary["settings"]
    broken, total, domain = (
        summary["originals_broken"],
        summary["inputs"]["count"],
        domain_in(summary),
    )
    change = "your own kind of change" if settings.get("has_own_mutator") else None
    change = change or domain.change_in_words(settings)
    tried = f"askance tried {change}. A failure is when that alters the answer"
    if mended := summary.get("mended"):
        tried += f", but for {mended:,} where it turns a wrong one right"
    found = [Point(f"{tried}.")]
    if not summary["mutants"]:
        return Conclusion(
            question,
            Tone.UNKNOWN,
            "No changed input could be tried, so the model was not tested.",
            [],
            "This run says nothing of the model.",
            [Point("Allow larger changes, or other kinds.", "cautions", "--radius")],
        )
    if not broken:
        return Conclusion(
            question,
            Tone.GOOD,
            f"No small change made the model fail, on any of {counted(total, 'input')}.",
            found,
            f"Finding none in {summary['mutants']:,} tries does not prove that there is none.",
            [
                Point(
                    "Search for longer, or on more inputs.",
                    command=f"--budget {4 * settings['budget']}",
                )
            ],
        )
    if kinds := [(m["failures"], k) for k, m in summary.get("mutations", {}).items()]:
        count, kind = max(kinds)
        found.append(Point(f"The kind “{kind}” caused {count:,} of them.", f"mutation-{kind}"))
    if baseline := summary["baseline"]:
        count = baseline["originals_broken"]
        found.append(Point(f"Changes picked at random, with as many tries, did so on {count:,}."))
    certainty = f"Each was run again and failed again. There may be more. {domain.caution}"
    return Conclusion(
        question,
        Tone.BAD,
        f"A small change makes the model fail on {broken:,} of {counted(total, 'input')}.",
        found,
        certainty.strip(),
        [
            Point("Look at the examples, and decide if such changes happen in use.", "failures"),
            Point(
                "If so, train on freshly changed inputs, and test the new model on others.",
                command="askance replay RUN --model NEW --afresh INPUTS",
            ),
        ],
    )


def of_replay(summary: ReplaySummary) -> Conclusion:
    total, left, afresh = summary["failures"], summary["still_failing"], summary.get("afresh")
    total -= summary.get("mended", 0)
    changed, found = summary.get("originals_changed"), []
    headline = f"{left or 'None'} of {counted(total, 'known failure')} still "
    headline += verb(max(left, 1), "happens.", "happen.")
    found.append(Point("In each, a small change to an input had altered the answer.", "failures"))
    tone = Tone.BAD if left else Tone.UNKNOWN
    certainty = "A model that trained on these failures can pass them and be no sturdier."
    step = Point("Search other inputs for new failures.", command="--afresh INPUTS")
    if changed:
        found.append(
            Point(f"The model now answers {changed:,} of the unchanged inputs differently.")
        )
    if afresh and (fresh := afresh["broken"]) is not None:
        found.append(
            Point(
                f"A new search found failures on {fresh:,} of {afresh['originals']:,} inputs; the "
                f"first had on {afresh['broken_before']:,} of {afresh['originals_before']:,}."
            )
        )
        is_better = (
            fresh * afresh["originals_before"] < afresh["broken_before"] * afresh["originals"]
        )
        tone = Tone.GOOD if not left + fresh else Tone.MIXED if is_better else Tone.BAD
        certainty = "A search can miss failures, and a small difference may be luck."
        step = Point("Check that the model is still as accurate as before.")
    if left or tone in (Tone.MIXED, Tone.BAD):
        step = Point("Train on freshly changed inputs, and try again.", "failures")
    if summary.get("is_constant"):
        tone, headline = Tone.BAD, "The model now gives every one of these inputs the same answer."
        step = Point("Check that it was trained and loaded rightly.", "failures")
    elif not total:
        headline, found = "The earlier search had found no failure to try again.", found[1:]
    return Conclusion("Did the fix work?", tone, headline, found, certainty, [step])


def of_coverage(summary: CoverSummary) -> Conclusion:
    criteria, tests = summary["coverage"]["criteria"].values(), summary["inputs"]["count"]
    met, total = sum(c["met"] for c in criteria), sum(c["conditions"] for c in criteria)
    question, step = "What have these tests not exercised?", domain_in(summary).step
    watched = Point(
        f"The model reads one {step} at a time, and keeps a memory. Of {total:,} things that its "
        f"memory can do, the tests make it do {met:,}.",
        "gaps",
    )
    certainty = "A gap is no fault, only something unchecked. Closing all is seldom possible."
    if not (untested := summary.get("untested")) or not (reference := summary["reference"]):
        return Conclusion(
            question,
            Tone.UNKNOWN if met < total else Tone.GOOD,
            f"These {tests:,} tests exercise {share(met / total)} of what askance looks for.",
            [watched],
            certainty,
            [
                Point(
                    "Compare with the training inputs, to learn which gaps matter.",
                    command="--reference TRAINING_INPUTS",
                )
            ],
        )
    if not (missed := untested["inputs"] / reference["count"]):
        headline = f"These {tests:,} tests exercise all that the training inputs do."
        step_on = Point("Search for small changes that break the model.", command="askance fuzz")
        return Conclusion(question, Tone.GOOD, headline, [watched], certainty, [step_on])
    like = counted(untested["to_add"], "training input")
    return Conclusion(
        question,
        Tone.BAD if missed > _LARGE_GAP else Tone.MIXED,
        f"{share(missed)} of the training inputs make the model do something that none of these "
        f"{tests:,} tests does.",
        [watched],
        certainty,
        [Point(f"Add tests like the {like} in missing.csv.", "missing")],
    )
