"""Finding the random draws among people's labels, as only those can estimate accuracy."""

import hashlib
import json
from collections import defaultdict
from typing import Any

from askance.inputs.judgements import Judgement, Judgements
from askance.labelling.estimation import Stratum, estimate_accuracy

# Inclusion probabilities may have been rounded by a spreadsheet.
_SIZE_TOLERANCE = 0.01


def name_draw(purpose: str, skipped: list[str]) -> str:
    """The name tells which inputs the draw left out, as an estimate must add them back."""
    digest = hashlib.sha256(json.dumps(sorted(skipped)).encode()).hexdigest()
    return f"{purpose}_{len(skipped)}_{digest[:6]}" if skipped else purpose


def estimate_from_draws(
    wrong: dict[str, bool], judgements: Judgements, count: int, notes: list[str]
) -> dict[str, Any] | None:
    """The accuracy on all `count` inputs, from `wrong` by id; or a note on why there is none."""
    if len(wrong) == count:
        return {
            "labels": count,
            **estimate_accuracy([[Stratum(count, count, sum(wrong.values()))]]),
        }
    draws = defaultdict[str, dict[str, Judgement]](dict)
    for name, judgement in judgements.by_id.items():
        is_random = (judgement.draw or "").startswith("accuracy") or (
            judgement.probability or 1
        ) < 1
        if is_random and judgement.probability:
            draws[judgement.draw or "accuracy"][name] = judgement
    samples, used = [], 0
    for draw, members in draws.items():
        strata = _strata(draw, members, wrong, judgements, count)
        if isinstance(strata, str):
            notes.append(f"The draw {draw} gives no accuracy: {strata}")
        else:
            samples.append(strata)
            used += len(members.keys() & wrong.keys())
    if wrong and not draws:
        notes.append(
            "There is no estimate of accuracy, as these labels are not known to be a random "
            "sample, and labels picked for risk are biased; draw one with --select N --for "
            "accuracy."
        )
    return {"labels": used, **estimate_accuracy(samples)} if samples else None


def _strata(
    draw: str,
    members: dict[str, Judgement],
    wrong: dict[str, bool],
    judgements: Judgements,
    count: int,
) -> list[Stratum] | str:
    """Strata that cover all `count` inputs, or why there are none."""
    grouped = defaultdict[object, list[str]](list)
    for name, judgement in members.items():
        grouped[judgement.stratum or judgement.probability].append(name)
    strata = []
    for names in grouped.values():
        verdicts = [wrong[name] for name in names if name in wrong]
        if len(verdicts) < min(2, len(names)):
            return "too few of its rows are labelled; fill in more of them, from the top."
        size = sum(1 / (members[name].probability or 1) for name in names)
        strata.append(Stratum(round(size, 6), len(verdicts), sum(verdicts)))
    if draw != "accuracy":
        sources, middle = judgements.ids_by_source, "".join(draw.split("_")[1:2])
        # The inputs that it skipped lead the other labels, whichever way the files were listed.
        for order in (sources, sources[::-1]):
            others = dict.fromkeys(
                n for ids in order for n in ids if n in wrong and n not in members
            )
            skipped = list(others)[: int(middle) if middle.isdecimal() else 0]
            if name_draw("accuracy", skipped) == draw:
                strata.append(
                    Stratum(len(skipped), len(skipped), sum(map(wrong.__getitem__, skipped)))
                )
                break
        else:
            return "it skipped inputs that were already labelled; pass labelled.csv first too."
    if abs((covered := sum(s.size for s in strata)) / count - 1) > _SIZE_TOLERANCE:
        return (
            f"its rows stand for {covered:,.0f} inputs, and there are {count:,}; keep every row of "
            "selected.csv, blank ones too, and rank the inputs that it was drawn from."
        )
    return strata
