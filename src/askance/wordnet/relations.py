"""Pairs of classes that WordNet says may never have been apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from askance.wordnet.lexicon import (
    LIVING_THING,
    Synset,
    ancestors,
    common_ancestor,
    senses,
    singulars,
    synset,
)

# Under these, one input can rightly have both classes.
OVERLAPPING = ("synonym", "ancestor", "part_of", "inherited_part_of")
# Strongest first.
RELATIONS = ("synonym", "ancestor", "part_of", "inherited_part_of", "homonym", "sibling")
# Namesakes this close in the hierarchy mean the same for all that a labeller can tell.
_SYNONYM_STEPS = 3


class Relation(NamedTuple):
    """Two related classes, by number. Where there is a direction, `a` is the ancestor or part."""

    a: int
    b: int
    relation: str
    evidence: str


def find_relations(synsets: Sequence[str | None], *, by_name: bool = False) -> list[Relation]:
    """List one entry per pair and relation, strongest relations first."""
    senses_by_class = {number: sense for number, sense in enumerate(synsets) if sense}
    found = [
        *_namesakes(senses_by_class),
        *_ancestry(senses_by_class),
        *_parts(senses_by_class),
        *_siblings(senses_by_class),
    ]
    if by_name:
        found += _by_name(senses_by_class)
    distinct: dict[tuple[frozenset[int], str], Relation] = {}
    for entry in found:
        distinct.setdefault((frozenset(entry[:2]), entry.relation), entry)
    return sorted(distinct.values(), key=lambda e: (RELATIONS.index(e.relation), e.a, e.b))


def _index(
    senses_by_class: dict[int, str], keys: Callable[[str], Iterable[str]]
) -> dict[str, list[int]]:
    """Return the classes that have each key."""
    index = defaultdict(list)
    for number, sense in senses_by_class.items():
        for key in dict.fromkeys(keys(sense)):
            index[key].append(number)
    return dict(index)


def _sharing(
    senses_by_class: dict[int, str], keys: Callable[[str], Iterable[str]]
) -> Iterator[tuple[int, int, str]]:
    for key, numbers in _index(senses_by_class, keys).items():
        yield from ((a, b, key) for a, b in combinations(numbers, 2))


def _namesakes(senses_by_class: dict[int, str]) -> Iterator[Relation]:
    def names(sense: str) -> list[str]:
        return [form for name in synset(sense).names for form in (name.lower(), *singulars(name))]

    for a, b, name in _sharing(senses_by_class, names):
        first, second = synset(senses_by_class[a]), synset(senses_by_class[b])
        ancestor, *steps = common_ancestor(first.id, second.id)
        if first == second:
            yield Relation(a, b, "synonym", f"Both mean: {first.definition}.")
        elif sum(steps) <= _SYNONYM_STEPS and not _is_nickname(name, first, second):
            evidence = f"Both are called “{name}”, and both are a {synset(ancestor).name}."
            yield Relation(a, b, "synonym", evidence)
        else:
            evidence = f"“{name}” means both: {first.definition}; and: {second.definition}."
            yield Relation(a, b, "homonym", evidence)


def _is_nickname(name: str, *namesakes: Synset) -> bool:
    """Tell whether a shared name is neither's own, or is of two species, as "panda" is."""
    own = {form for each in namesakes for form in (each.name.lower(), *singulars(each.name))}
    return name not in own or all(LIVING_THING in ancestors(each.id) for each in namesakes)


def _ancestry(senses_by_class: dict[int, str]) -> Iterator[Relation]:
    classes = _index(senses_by_class, lambda sense: [sense])
    for b, sense in senses_by_class.items():
        for ancestor in ancestors(sense).keys() - {sense}:
            evidence = f"{synset(sense).name} is a kind of {synset(ancestor).name}."
            yield from (Relation(a, b, "ancestor", evidence) for a in classes.get(ancestor, []))


def _parts(senses_by_class: dict[int, str]) -> Iterator[Relation]:
    """Find parts and wholes. Only a whole inherits, as inheriting parts give mostly nonsense."""
    kinds_of = _index(senses_by_class, ancestors)
    for a, sense in senses_by_class.items():
        for whole in synset(sense).wholes:
            fact = f"{synset(sense).name} is part of {synset(whole).name}"
            for b in kinds_of.get(whole, []):
                if senses_by_class[b] == whole:
                    yield Relation(a, b, "part_of", f"{fact}.")
                elif a != b:
                    evidence = f"{fact}, and {synset(senses_by_class[b]).name} is a kind of that."
                    yield Relation(a, b, "inherited_part_of", evidence)


def _siblings(senses_by_class: dict[int, str]) -> Iterator[Relation]:
    for a, b, parent in _sharing(senses_by_class, lambda sense: synset(sense).parents):
        if senses_by_class[a] != senses_by_class[b]:
            yield Relation(a, b, "sibling", f"Both are directly a kind of {synset(parent).name}.")


def _by_name(senses_by_class: dict[int, str]) -> Iterator[Relation]:
    """Relate classes by any sense of their first names, as Liem and Panichella's look-up does."""

    def any_sense(sense: str) -> list[str]:
        return senses(synset(sense).name, "nvar")

    for a, b, sense in _sharing(senses_by_class, any_sense):
        shared = synset(sense)
        meaning = shared.definition or ", ".join(shared.names)
        yield Relation(a, b, "synonym", f"By name only: both names can mean {sense} ({meaning}).")
    named = _index(senses_by_class, any_sense)
    for sense, parts in named.items():
        for whole in synset(sense).wholes:
            evidence = f"By name only: one sense, {sense}, is part of another, {whole}."
            pairs = product(parts, named.get(whole, []))
            yield from (Relation(a, b, "part_of", evidence) for a, b in pairs if a != b)
