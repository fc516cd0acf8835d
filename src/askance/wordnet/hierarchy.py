"""Where a set of classes sits in WordNet's hierarchy."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.wordnet.lexicon import ancestors, common_ancestor, depth, synset
from askance.wordnet.relations import Relation, find_relations

_ROOT = "n00001740"
# A branch is shown if it holds this share of the classes, and merged with a child that holds
# this share of the branch.
_LEAST_BRANCH = 0.025
_SAME_BRANCH = 0.85


class Hierarchy:
    """Answers by class number. Classes outside WordNet are related to none."""

    def __init__(self, synsets: Sequence[str | None]) -> None:
        self.synsets = list(synsets)

    @cached_property
    def relations(self) -> list[Relation]:
        return find_relations(self.synsets)

    @cached_property
    def _strongest(self) -> dict[frozenset[int], str]:
        return {frozenset(entry[:2]): entry.relation for entry in reversed(self.relations)}

    def relation(self, a: int, b: int) -> str:
        return self._strongest.get(frozenset((a, b)), "")

    def steps(self, first: Array, second: Array) -> Array:
        """Measure the shortest path of each pair of classes, through an ancestor, or NaN."""
        if not any(self.synsets):
            return np.full(len(first), np.nan)
        count = len(self.synsets)
        pairs, pair_of = np.unique(first.astype(np.int64) * count + second, return_inverse=True)
        ends = [
            (self.synsets[pair // count], self.synsets[pair % count]) for pair in pairs.tolist()
        ]
        lengths = [sum(common_ancestor(a, b)[1:]) if a and b else np.nan for a, b in ends]
        return np.array(lengths, float)[pair_of]

    def kinds_of(self, ancestor: str) -> Array:
        """Mark the classes that lie under `ancestor`."""
        return np.array([bool(s and ancestor in ancestors(s)) for s in self.synsets])

    def branches(self) -> list[dict[str, Any]]:
        """List the main branches in the order of a tree's outline, each with its level and size."""
        counts: dict[str, int] = defaultdict(int)
        children = defaultdict(set)
        for sense in filter(None, self.synsets):
            counts[sense] += 1
            while parents := synset(sense).parents:  # the deepest parent alone, to get a tree
                parent = max(parents, key=depth)
                children[parent].add(sense)
                counts[sense := parent] += 1
        least = max(2, _LEAST_BRANCH * counts[_ROOT])

        def outline(sense: str, level: int) -> list[dict[str, Any]]:
            large = [child for child in children[sense] if counts[child] >= least]
            large.sort(key=lambda child: (-counts[child], child))
            if len(large) == 1 and counts[large[0]] >= _SAME_BRANCH * counts[sense]:
                return outline(large[0], level)
            branch = {"synset": sense, "name": synset(sense).name, "classes": counts[sense]}
            below = [entry for child in large for entry in outline(child, level + 1)]
            return [{**branch, "level": level}, *below]

        return outline(_ROOT, 0) if counts[_ROOT] >= least else []
