"""Texts, pairs and questions, changed word by word."""

from difflib import SequenceMatcher
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs, Question, TextPair
from askance.core.previews import PairPreview
from askance.core.records import Layout
from askance.core.summaries.common import TableCells
from askance.core.summaries.fuzz import SettledReach
from askance.core.words import bare_words, join_words, split_words
from askance.coverage.observation import Observation
from askance.errors import choose
from askance.fuzzing.space import Space
from askance.modalities.domains.domain import Domain, Intake, Reach

_USUAL_RADIUS, _WORDS_AROUND = 0.2, 8


class Wording(Domain):
    """The radius is the share of words that change."""

    name = modality = "text"
    token_unit: str | None = "word"
    changes_words, asks, step = True, False, "word"
    caution = "Even a small edit can change a text's meaning, so read them."

    def space(
        self, originals: Inputs, reach: Reach, intake: Intake, observation: Observation | None
    ) -> tuple[Space, SettledReach]:
        from askance.fuzzing.texts import KINDS, Texts
        from askance.fuzzing.wording.edits import USUAL_KINDS
        from askance.fuzzing.wording.paper import OPERATIONS

        radius, usual = (
            reach.radius or _USUAL_RADIUS,
            OPERATIONS if reach.is_papers else USUAL_KINDS,
        )
        asked = (choose("--mutations", _singular(kind), KINDS) for kind in reach.mutations)
        kinds, texts = list(dict.fromkeys(asked) or usual), np.array(self._texts(originals), object)
        space = Texts(texts, min(radius, 1), kinds, are_questions=self.asks)
        return space, {"radius": radius, "mutations": kinds}

    def changed_parts(self, original: str, mutant: str) -> tuple[str, list[str]]:
        pieces = _word_differences(split_words(original), split_words(mutant))
        gone, added = (" ".join(text for mark, text in pieces if mark == m) for m in ("del", "ins"))
        return "word", bare_words(gone or added)

    def reach_in_words(self, reach: SettledReach) -> str:
        return f"by editing up to {reach['radius']:.0%} of the words"

    def change_in_words(self, reach: SettledReach) -> str:
        return f"an edit to at most {reach['radius']:.0%} of the words"

    def preview(self, original: str, mutant: str, length: int | None) -> PairPreview:
        return {"words": _word_differences(split_words(original), split_words(mutant))}

    def _texts(self, originals: Inputs) -> list[str]:
        return list(originals.all_items())


class SecondWording(Wording):
    """Each item is two texts, of which only the second changes."""

    token_unit = None
    item: type[Question | TextPair]

    def contexts(self, originals: Inputs) -> Array:
        return np.array([first for first, _ in originals.all_items()], object)

    def items(self, mutants: Array, contexts: Array | None, layout: Layout | None) -> list[Any]:
        assert contexts is not None
        return list(map(self.item, contexts, mutants))

    def _texts(self, originals: Inputs) -> list[str]:
        return [second for _, second in originals.all_items()]


class QuestionWording(SecondWording):
    name = modality = "qa"
    asks = True
    item = Question


class PairWording(SecondWording):
    name = modality = "pair"
    item = TextPair

    def reach_in_words(self, reach: SettledReach) -> str:
        return f"{super().reach_in_words(reach)} of the second text"

    def failure_columns(
        self, originals: Array, mutants: Array, contexts: Array | None
    ) -> TableCells:
        assert contexts is not None
        return super().failure_columns(originals, mutants, None) | {"first_text": contexts.tolist()}


WORDS, QUESTION_WORDING, PAIR_WORDING = Wording(), QuestionWording(), PairWording()


def _singular(kind: str) -> str:
    return kind.lower().removesuffix("s")


def _word_differences(before: list[str], after: list[str]) -> list[tuple[str, str]]:
    """Mark pieces as "same", "del" or "ins", and cut long unchanged stretches short."""
    pieces = []
    for change, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        words = before[a:b]
        if change != "equal":
            pieces += [("del", words), ("ins", after[c:d])]
        elif len(words) > 3 * _WORDS_AROUND:
            pieces.append(("same", [*words[:_WORDS_AROUND], "…", *words[-_WORDS_AROUND:]]))
        else:
            pieces.append(("same", words))
    return [(mark, join_words(words)) for mark, words in pieces if words]
