"""What a run's failures have in common: their kinds of change, and the parts that they lean on."""

from collections import Counter, defaultdict

from askance.core.summaries.fuzz import FragilePart, MutationSummary
from askance.fuzzing.outcome import Outcome
from askance.jobs.fuzz.search import Plan

_MOST_PARTS = 10


def by_mutation(outcome: Outcome, effects: list[str]) -> dict[str, MutationSummary]:
    """Return each kind of change in a text, the most harmful first."""
    pairs = zip(outcome.failures, effects, strict=True)
    failures = Counter(failure.mutation for failure, effect in pairs if effect != "mends")
    found: dict[str, MutationSummary] = {}
    for kind in sorted({kind for kind, _ in outcome.by_kind}):
        fails = outcome.by_kind[kind, True]
        count = fails + outcome.by_kind[kind, False]
        found[kind] = {
            "mutants": count,
            "adversarial": fails,
            "failure_rate": fails / count,
            "failures": failures[kind],
        }
    return dict(sorted(found.items(), key=lambda pair: -pair[1]["failure_rate"]))


def fragile_parts(plan: Plan, outcome: Outcome) -> list[FragilePart]:
    """Share each failure out among its parts, and return those with the most."""
    leanings = list(outcome.leanings)
    for failure in outcome.failures:
        changed = plan.bed.domain.changed_parts(plan.space.originals[failure.owner], failure.input)
        if changed and changed[1]:
            leanings.append({changed[0]: dict.fromkeys(changed[1], 1 / len(set(changed[1])))})
    totals, counts = defaultdict[str, Counter[str]](Counter), Counter[str]()
    for by, shares in (pair for leaning in leanings for pair in leaning.items()):
        totals[by].update(shares)
        counts[by] += 1
    titles = plan.originals.layout.titles if plan.originals.layout and outcome.leanings else None
    return [
        {
            "by": by,
            "part": titles[int(part)] if titles and by == "column" else part,
            "share": total / counts[by],
        }
        for by, shares in totals.items()
        for part, total in shares.most_common(_MOST_PARTS)
        if total > 0
    ]
