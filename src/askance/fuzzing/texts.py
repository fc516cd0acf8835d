"""The texts within a share of changed words of each original."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from askance.arrays import Array
from askance.core.words import join_words, split_words
from askance.fuzzing.space import Shrinker
from askance.fuzzing.wording.edits import EDITS, Edit
from askance.fuzzing.wording.paper import OPERATIONS, mutate_words
from askance.fuzzing.wording.sentence import Sentence

KINDS = (*EDITS, *OPERATIONS)
_LEAST_RATE, _TRIES, _MOST_AT_ONCE = 0.01, 8, 3
_SLIPS, _CHARACTERS_PER_SLIP = ("typo", "scramble"), 150


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """Compute Levenshtein's distance by Myers's method, which holds a column in one integer."""
    places: dict[str, int] = {}
    for place, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << place
    every = (1 << len(first)) - 1
    rises, falls = every, 0
    for word in second:
        matches = places.get(word, 0) | falls
        same = (((matches & rises) + rises) ^ rises) | matches
        above = (falls | ~(same | rises)) << 1 | 1
        falls, rises = above & same & every, ((rises & same) << 1 | ~(above | same)) & every
    return len(second) + rises.bit_count() - falls.bit_count()


class _Recipe(NamedTuple):
    """How a mutant was made. The paper's operations keep no list of edits."""

    kind: str
    edits: tuple[Edit, ...] = ()


@dataclass
class Texts:
    """The distance is edits per word of the original. However short it is, one edit is allowed.

    Each mutant has changes of one of the `kinds`.
    """

    originals: Array
    radius: float
    kinds: Sequence[str]
    are_questions: bool = False
    lengths: Array | None = None
    _recipes: dict[tuple[int, str], _Recipe] = field(default_factory=dict, init=False)
    _choices: dict[int, dict[str, list[Edit]]] = field(default_factory=dict, init=False)

    def part(self, rows: slice) -> "Texts":
        return replace(self, originals=self.originals[rows])

    def kind_of(self, owner: int, mutant: str) -> str:
        return self._recipes.get((owner, mutant), _Recipe("mutator")).kind

    def mutate(self, owners: Array, parents: Array, generator: np.random.Generator) -> Array:
        pairs = zip(owners.tolist(), parents, strict=True)
        return np.array([self._new_mutant(*pair, generator) for pair in pairs], object)

    def _new_mutant(self, owner: int, parent: str, generator: np.random.Generator) -> str:
        """Return a mutant that has not been tried; or else the original, which is not run."""
        original, choices = self.originals[owner], self._choices_for(owner)
        inherited = self._recipes.get((owner, parent))
        for attempt in range(_TRIES if choices else 0):
            is_afresh = inherited is None or 2 * attempt >= _TRIES
            start = _Recipe(str(generator.choice(list(choices)))) if is_afresh else inherited
            assert start is not None
            if start.kind in OPERATIONS:
                rate = generator.uniform(min(_LEAST_RATE, self.radius / 2), self.radius)
                words = split_words(original if is_afresh else parent) or [""]
                recipe, mutant = start, join_words(mutate_words(words, start.kind, rate, generator))
            else:
                recipe = self._with_more_edits(owner, start, generator)
                mutant = _edited(original, recipe.edits)
            is_new = (owner, mutant) not in self._recipes and mutant != original
            if is_new and np.isfinite(self._distance(original, mutant)):
                self._recipes[owner, mutant] = recipe
                return mutant
        return str(original)

    def _choices_for(self, owner: int) -> dict[str, list[Edit]]:
        if owner not in self._choices:
            sentence = Sentence(self.originals[owner], self.are_questions)
            found = {k: list(EDITS[k](sentence)) if k in EDITS else [] for k in self.kinds}
            self._choices[owner] = {k: each for k, each in found.items() if each or k in OPERATIONS}
        return self._choices[owner]

    def _with_more_edits(
        self, owner: int, start: _Recipe, generator: np.random.Generator
    ) -> _Recipe:
        """Add an edit, or in a long text several. With no room left, they replace earlier ones."""
        choices, room = self._choices[owner][start.kind], self._room(self.originals[owner])
        if start.kind in _SLIPS:  # more would be no slip, but a garbled text
            room = min(room, 1 + len(self.originals[owner]) // _CHARACTERS_PER_SLIP)
        count = 1 if start.edits else int(generator.integers(min(room, _MOST_AT_ONCE))) + 1
        edits = list(start.edits)
        for number in generator.integers(
            len(choices), size=count + int(generator.random() * room / 10)
        ):
            new = choices[number]
            edits = [edit for edit in edits if edit.end < new.start or edit.start > new.end]
            if len(edits) >= room:
                del edits[generator.integers(len(edits))]
            edits.append(new)
        return _Recipe(start.kind, tuple(sorted(edits)))

    def _room(self, original: str) -> int:
        return max(1, int(self.radius * len(split_words(original))))

    def _distance(self, original: str, text: str) -> float:
        words = split_words(original)
        edits = edit_distance(words, split_words(text))
        return (
            edits / max(len(words), 1) if text.strip() and edits <= self._room(original) else np.inf
        )

    def admit(self, owners: Array, inputs: Any) -> tuple[Array, Array]:
        texts = list(map(str, inputs))
        return np.array(texts, object), np.array(
            list(map(self._distance, self.originals[owners], texts))
        )

    def shrink(self, owner: int, failure: Any) -> Shrinker:
        """Undo the edits in ever smaller groups, keeping each undoing that still fails."""
        original = self.originals[owner]
        kind, edits = self._recipes.get((owner, failure), _Recipe("mutator"))
        before, after = split_words(original), split_words(failure)
        pieces = [] if edits else SequenceMatcher(None, before, after, autojunk=False).get_opcodes()

        def with_only(numbers: list[int]) -> str:
            words = (
                after[c:d] if n in numbers else before[a:b]
                for n, (_, a, b, c, d) in enumerate(pieces)
            )
            text = join_words([word for part in words for word in part])
            text = _edited(original, [edits[n] for n in numbers]) if edits else text
            self._recipes[owner, text] = _Recipe(kind)
            return text

        kept = [n for n, piece in enumerate(pieces) if piece[0] != "equal"] or list(
            range(len(edits))
        )
        size = len(kept) // 2
        while size:
            for group in [kept[start : start + size] for start in range(0, len(kept), size)]:
                trial = [number for number in kept if number not in group]
                if trial and (yield with_only(trial)):
                    kept = trial
            size = min(size, len(kept)) // 2


def _edited(text: str, edits: Sequence[Edit]) -> str:
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
    return text
