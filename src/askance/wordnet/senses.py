"""Which WordNet sense each of the user's class names means."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

from askance.wordnet.lexicon import ancestors, depth, senses, singulars, synset

_ROUNDS = 5
# Above this depth lie "entity" and "object", which any two classes share.
_TELLING_DEPTH = 3


def candidate_senses(name: str) -> list[str]:
    """Return noun senses, commonest first. In "crane, Grus", later names narrow the first down."""
    found: list[str] = []
    for part in name.split(","):
        if own := _senses_of(part.strip()):
            found = [sense for sense in found if sense in own] or found or own
    return found


def pick_senses(names: Sequence[str], given: Sequence[str | None]) -> list[str | None]:
    """Pick for each name the sense with most kin among the other classes; None outside WordNet.

    A `given` synset is kept, and "" means none. Each class holds a belief over its senses, which
    starts from WordNet's order of frequency and is then pulled towards the parts of the
    hierarchy where the other classes' beliefs lie.
    """
    priors = [
        _prior(name) if fixed is None else {fixed: 1.0} if fixed else {}
        for name, fixed in zip(names, given, strict=True)
    ]
    beliefs = priors
    for _ in range(_ROUNDS if any(len(prior) > 1 for prior in priors) else 0):
        # Namesakes vote as one, or they would agree with each other on every sense.
        own: dict[str, Counter[str]] = defaultdict(Counter)
        for name, belief in zip(names, beliefs, strict=True):
            for sense, share in belief.items():
                own[name.casefold()].update(dict.fromkeys(ancestors(sense), share))
        everyone: Counter[str] = Counter()
        for votes in own.values():
            everyone.update(votes)
        beliefs = [
            _normalised(
                {s: p * _kinship(s, everyone, own[name.casefold()]) for s, p in prior.items()}
            )
            for name, prior in zip(names, priors, strict=True)
        ]
    picks: list[str | None] = []
    taken = {(name.casefold(), fixed) for name, fixed in zip(names, given, strict=True)}
    for name, belief in zip(names, beliefs, strict=True):
        # Two classes of one name are taken to mean different things.
        pick = max(
            belief, key=lambda s: ((name.casefold(), s) not in taken, belief[s]), default=None
        )
        taken.add((name.casefold(), pick))
        picks.append(pick)
    return picks


def _kinship(sense: str, everyone: Counter[str], own: Counter[str]) -> float:
    """Score a sense by the ancestors that other classes share, and a little by how many do."""
    kin = [everyone[a] - own[a] for a in ancestors(sense) if depth(a) >= _TELLING_DEPTH]
    return float((0.5 + sum(log(1 + max(count, 0)) for count in kin)) ** 2)


def _prior(name: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for sense in candidate_senses(name):
        # "crane" is hardly Stephen Crane, whom WordNet lists first.
        is_proper = synset(sense).is_instance and name.islower()
        common_so_far = sum(weight > 0.01 for weight in weights.values())
        weights[sense] = 0.01 if is_proper else 1 / (1 + common_so_far)
    return _normalised(weights)


def _normalised(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def _senses_of(name: str) -> list[str]:
    if not re.search(r"[^\W\d]", name):  # a class called 7 is a number, not the word "7"
        return []
    spaced = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", name)
    for spelling in (name, spaced):
        # "dogs" is only a plural, but "glasses" has a meaning of its own as well.
        found = [s for form in [spelling, *singulars(spelling)] for s in senses(form)]
        if found:
            return list(dict.fromkeys(found))
    return []
