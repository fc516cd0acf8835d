"""Finding the random draws among people's labels, as only those can estimate accuracy."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from askance.core.judgements import Origin
from askance.core.summaries.rank import Estimate
from askance.labelling.estimation import Stratum, estimate_accuracy

# Without its stratum_size, a stratum is sized by probabilities that may have been rounded.
_SIZE_TOLERANCE = 0.01
# Past this share of blanks among the labelled rows, they were hardly left at random.
_MOST_PASSED_OVER = 0.2


def name_draw(purpose: str, picked: list[str], skipped: list[str]) -> str:
    """Name a draw by the inputs that it picked and left out, which an estimate must add back."""
    name = f"{purpose}-{_digest(picked)}"
    return f"{name}_{len(skipped)}_{_digest(skipped)}" if skipped else name


class Drawn(NamedTuple):
    """An accuracy, and by id how many inputs each label behind it stands for."""

    estimate: Estimate
    weights: dict[str, float]


def estimate_from_draws(
    wrong: dict[str, bool],
    origins: Mapping[str, Origin],
    ids_by_source: Sequence[list[str]],
    count: int,
    notes: list[str],
) -> Drawn | None:
    """Estimate the accuracy on all `count` inputs, or add a note on why that cannot be done.

    `wrong` and `origins` are by id. `ids_by_source` lists, for each file, the ids that it labels.
    """
    if len(wrong) == count:
        census = Stratum(count, count, sum(wrong.values()))
        return Drawn({"labels": count, **estimate_accuracy([[census]])}, dict.fromkeys(wrong, 1.0))
    draws = defaultdict[str, dict[str, Origin]](dict)
    for name, origin in origins.items():
        chance, _, size, draw = origin
        if size or (chance and (chance < 1 or (draw or "").startswith("accuracy"))):
            draws[draw or "accuracy"][name] = origin
    samples, used = [], 0
    for draw, members in draws.items():
        strata = _strata(draw, members, wrong, ids_by_source, count)
        if isinstance(strata, str):
            notes.append(f"The draw {draw} gives no accuracy: {strata}")
            continue
        samples.append(strata)
        places = [place for place, name in enumerate(members) if name in wrong]
        used += len(places)
        if (blanks := places[-1] + 1 - len(places)) > _MOST_PASSED_OVER * len(places):
            notes.append(
                f"{blanks:,} rows of the draw {draw} are blank above labelled ones. The accuracy "
                "holds only if they were left at random; label right predictions too."
            )
    if wrong and not draws:
        notes.append(
            "There is no estimate of accuracy, as these labels are not known to be a random "
            "sample, and labels picked for risk are biased; draw one with --select N --for "
            "accuracy, and keep its columns."
        )
    if not samples:
        return None
    return Drawn({"labels": used, **estimate_accuracy(samples)}, _weights(samples))


def _weights(samples: list[list[Stratum]]) -> dict[str, float]:
    """Weigh each label by its stratum, and each sample by its size, as the estimate does."""
    drawn = [max(sum(s.labelled for s in each if s.labelled < s.size), 1) for each in samples]
    weights = defaultdict[str, float](float)
    for sample, size in zip(samples, drawn, strict=True):
        for stratum in sample:
            for name in stratum.ids:
                weights[name] += stratum.size / stratum.labelled * size / sum(drawn)
    return dict(weights)


def _strata(
    draw: str,
    members: dict[str, Origin],
    wrong: dict[str, bool],
    ids_by_source: Sequence[list[str]],
    count: int,
) -> list[Stratum] | str:
    """Return strata that cover all `count` inputs, or why there are none."""
    grouped = defaultdict[object, list[str]](list)
    for name, origin in members.items():
        grouped[origin.stratum or origin.inclusion_probability].append(name)
    strata = []
    for names in grouped.values():
        judged = [name for name in names if name in wrong]
        size = members[names[0]].stratum_size or round(
            sum(1 / (members[name].inclusion_probability or 1) for name in names), 6
        )
        if len(judged) < min(2, len(names)):
            return "too few of its rows are labelled; fill in more of them, from the top."
        strata.append(Stratum(size, len(judged), sum(map(wrong.__getitem__, judged)), judged))
    if "_" in draw:
        if (skipped := _skipped(draw, members, ids_by_source)) is None:
            return "it skipped inputs that were already labelled; pass labelled.csv first too."
        if known := [name for name in skipped if name in wrong]:
            strata.append(
                Stratum(len(known), len(known), sum(map(wrong.__getitem__, known)), known)
            )
    if abs((covered := sum(s.size for s in strata)) / count - 1) > _SIZE_TOLERANCE:
        return (
            f"its rows stand for {covered:,.0f} inputs, and there are {count:,}; keep every row "
            "and column of selected.csv, and rank the inputs that it was drawn from."
        )
    return strata


def _skipped(
    draw: str, members: dict[str, Origin], ids_by_source: Sequence[list[str]]
) -> list[str] | None:
    """Return the ids that were already labelled when this sample was drawn.

    Those ids come first among the other labels, with the files in one order or its reverse.
    """
    *_, count, digest = draw.split("_")
    for sources in (ids_by_source, ids_by_source[::-1]):
        others = dict.fromkeys(name for ids in sources for name in ids if name not in members)
        if count.isdecimal() and _digest(skipped := list(others)[: int(count)]) == digest:
            return skipped
    return None


def _digest(ids: list[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(ids)).encode()).hexdigest()[:6]
