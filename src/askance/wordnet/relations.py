"""Pairs of classes that WordNet says may never have been apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from askance.wordnet.lexicon import ancestors, common_ancestor, senses, singulars, synset

# Strongest first. With any of these but a sibling, one input can rightly bear both labels.
# Under these, one input can rightly have both classes.
OVERLAPPING = ("synonym", "ancestor", "part_of", "inherited_part_of")
RELATIONS = ("synonym", "ancestor", "part_of", "inherited_part_of", "homonym", "sibling")
# Namesakes this close in the hierarchy mean the same for all that a labeller can tell.
_SYNONYM_STEPS = 3


class Relation(NamedTuple):
    """`a` and `b` are class numbers. Where there is a direction, `a` is the ancestor or part."""

    a: int
    b: int
    relation: str
    evidence: str


def find_relations(synsets: Sequence[str | None], *, by_name: bool = False) -> list[Relation]:
    """One entry per pair and relation, strongest relations first."""
    known = {number: sense for number, sense in enumerate(synsets) if sense}
    found = [*_namesakes(known), *_ancestry(known), *_parts(known), *_siblings(known)]
    if by_name:
        found += _by_name(known)
    distinct: dict[tuple[frozenset[int], str], Relation] = {}
    for entry in found:
        distinct.setdefault((frozenset(entry[:2]), entry.relation), entry)
    return sorted(distinct.values(), key=lambda e: (RELATIONS.index(e.relation), e.a, e.b))


def _index(known: dict[int, str], keys: Callable[[str], Iterable[str]]) -> dict[str, list[int]]:
    """The classes that have each key."""
    index = defaultdict(list)
    for number, sense in known.items():
        for key in dict.fromkeys(keys(sense)):
            index[key].append(number)
    return dict(index)


def _sharing(
    known: dict[int, str], keys: Callable[[str], Iterable[str]]
) -> Iterator[tuple[int, int, str]]:
    for key, numbers in _index(known, keys).items():
        yield from ((a, b, key) for a, b in combinations(numbers, 2))


def _namesakes(known: dict[int, str]) -> Iterator[Relation]:
    def names(sense: str) -> list[str]:
        return [form for name in synset(sense).names for form in (name.lower(), *singulars(name))]

    for a, b, name in _sharing(known, names):
        first, second = synset(known[a]), synset(known[b])
        ancestor, *steps = common_ancestor(first.id, second.id)
        if first == second:
            yield Relation(a, b, "synonym", f"Both mean: {first.definition}.")
        elif sum(steps) <= _SYNONYM_STEPS:
            evidence = f"Both are called “{name}”, and both are a {synset(ancestor).name}."
            yield Relation(a, b, "synonym", evidence)
        else:
            evidence = f"“{name}” means both: {first.definition}; and: {second.definition}."
            yield Relation(a, b, "homonym", evidence)


def _ancestry(known: dict[int, str]) -> Iterator[Relation]:
    classes = _index(known, lambda sense: [sense])
    for b, sense in known.items():
        for ancestor in ancestors(sense).keys() - {sense}:
            evidence = f"{synset(sense).name} is a kind of {synset(ancestor).name}."
            yield from (Relation(a, b, "ancestor", evidence) for a in classes.get(ancestor, []))


def _parts(known: dict[int, str]) -> Iterator[Relation]:
    """A whole inherits its ancestors' parts. Letting parts inherit too gives mostly nonsense."""
    kinds_of = _index(known, ancestors)
    for a, sense in known.items():
        for whole in synset(sense).wholes:
            fact = f"{synset(sense).name} is part of {synset(whole).name}"
            for b in kinds_of.get(whole, []):
                if known[b] == whole:
                    yield Relation(a, b, "part_of", f"{fact}.")
                elif a != b:
                    evidence = f"{fact}, and {synset(known[b]).name} is a kind of that."
                    yield Relation(a, b, "inherited_part_of", evidence)


def _siblings(known: dict[int, str]) -> Iterator[Relation]:
    for a, b, parent in _sharing(known, lambda sense: synset(sense).parents):
        if known[a] != known[b]:
            yield Relation(a, b, "sibling", f"Both are directly a kind of {synset(parent).name}.")


def _by_name(known: dict[int, str]) -> Iterator[Relation]:
    """The paper's look-up: any sense of a class's first name counts, the class's own or not."""

    def any_sense(sense: str) -> list[str]:
        return senses(synset(sense).name, "nvar")

    for a, b, sense in _sharing(known, any_sense):
        shared = synset(sense)
        meaning = shared.definition or ", ".join(shared.names)
        yield Relation(a, b, "synonym", f"By name only: both names can mean {sense} ({meaning}).")
    named = _index(known, any_sense)
    for sense, parts in named.items():
        for whole in synset(sense).wholes:
            evidence = f"By name only: one sense, {sense}, is part of another, {whole}."
            pairs = product(parts, named.get(whole, []))
            yield from (Relation(a, b, "part_of", evidence) for a, b in pairs if a != b)
