"""Whether a written answer is right, as a person would say, and whether it is an answer at all."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from askance.core.text_metrics import Words
from askance.core.words import has_unspaced
from askance.tasks.generate.words import (
    BREAK,
    FILLERS,
    MONTHS,
    is_number,
    plain_words,
    telling_words,
)

_APOLOGY = (
    r"(?:(?:i'm|i am) (?:sorry|afraid)|sorry|i apologi[sz]e|unfortunately|as an ai[\w ]*?|"
    r"(?:based on|from|according to) the [\w ]{4,30}?)(?:[,.]? but|[,.]?) "
)
_SOURCE = (
    r"(?:given |provided )?(?:passage|text|context|documents?|information)(?: provided| given)?"
)
_DECLINES = re.compile(
    rf"(?:{_APOLOGY})*(?:"
    r"i (?:do not|don't) (?:know|have (?:[\w-]+ ){0,4}(?:information|access|data|answer))|"
    r"i(?: cannot| can't| could not| couldn't|(?: am|'m| was) (?:unable|not able) to) "
    r"(?:answer|say|tell|find|provide|determine|predict|give|help with|assist)|"
    r"i(?: am|'m) (?:not sure|unsure|not certain)|i have no (?:idea|information)|"
    rf"the {_SOURCE} (?:does not|doesn't|do not) (?:say|mention|contain|provide|specify|state)|"
    r"(?:there is )?(?:not enough|insufficient) information|"
    r"(?:(?:the answer|this|it|that) )?(?:is )?not (?:mentioned|stated|specified|provided) in the|"
    r"(?:unknown|unanswerable|no answer|no idea|n/a|not sure|not (?:mentioned|stated|specified)|"
    r"cannot be (?:determined|answered)|(?:i'm |i am )?sorry)\W*$)"
)
# After these, a model often answers after all.
_TURNS = re.compile(r"\b(?:however|but (?!i (?:can|could|do|am))|i (?:think|believe)|probably)\b")
YES_NO = {"yes": True, "true": True, "no": False, "false": False}
_LETTER = re.compile(r"(?<![\w'’])(?:[B-HJ-Z]|[AI](?! [a-z]|['’]))(?!\w)")
_HANGUL = re.compile("[가-힣]")
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ]\w+")
# The working that leads to these may name any number of wrong answers.
_CONCLUSION = re.compile(
    r"(?:(?<=[.\n])\W*(?:So,? |Therefore,? )?[Tt]he (?:final )?answer is"
    r"|Final [Aa]nswer:|\n####)(.*\w.*)"
)
_LEAST_STEM, _LEAST_MISSPELT, _LONGEST_CONCLUSION = 6, 8, 300
# Of each sort, one word in place of another makes an answer wrong.
_SORTS = {
    word: sort
    for sort, words in {
        "month": " ".join(MONTHS),
        "numeral": "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi",
        "unit": "mile km meter feet inch cm kg pound gram ton",
        "time": "minute hour day week month year",
        "half of the day": "am pm",
    }.items()
    for word in words.split()
}
_QUARTERS = ("north", "south", "east", "west", "new")


def declines(answer: str) -> bool:
    """Tell whether an answer is empty, or says in English that the model does not know."""
    text = " ".join(answer[:1000].casefold().replace("’", "'").split()).lstrip("*\"'")
    if (found := _DECLINES.match(text)) is None:
        return not text
    return _TURNS.search(text, found.end()) is None


def is_right(prediction: str, answers: Sequence[str], asked: frozenset[str]) -> bool:
    """Tell whether a prediction says one of `answers`. `asked` is the question's words."""
    if conclusions := _CONCLUSION.findall(prediction[-_LONGEST_CONCLUSION:]):
        prediction = conclusions[-1]
    return any(_says(prediction, answer, asked) for answer in answers)


def _says(prediction: str, answer: str, asked: frozenset[str]) -> bool:
    said, full = plain_words(prediction), tuple(w for w in plain_words(answer) if w != BREAK)
    if not full:
        return prediction.strip() == answer.strip()
    if full == tuple(word for word in said if word != BREAK):
        return True
    if len(full) == 1 and full[0] in YES_NO:
        pairs = pairwise(("", *said))
        meant = (YES_NO[word] != (last == "not") for last, word in pairs if word in YES_NO)
        return next(meant, None) is YES_NO[full[0]]
    if len(full) == 1 and re.fullmatch("[a-z]", full[0]):  # one of several choices
        return _LETTER.findall(prediction)[:1] == [full[0].upper()]
    said = _without_denied(said)
    if has_unspaced(answer) or _HANGUL.search(answer):  # Korean joins its endings on
        return "".join(full) in "".join(said)
    wanted, joined = telling_words(answer, asked), _joined_pairs(said)
    if _is_other_place(full, said, asked):
        return False
    if "".join(full) in {*said, *joined}:
        return True
    found = [word for word in wanted if word in joined or _places(word, said)]
    if len(found) == len(wanted) and not _is_replaced(full, found[0], said):
        return True
    numbers = [word for word in wanted if is_number(word)]
    if numbers and not set(numbers) & set(found):
        return False
    if _has_rival(wanted, found, said, asked):
        return False
    if set(wanted) & set(MONTHS) and any(len(number) == 4 for number in set(numbers) & set(found)):
        return True  # the year of a date
    if len(found) == 1 and _is_replaced(full, found[0], said):
        return False
    if len(found) == 1 and _is_namesake(full, found[0], prediction, asked):
        return False
    return 2 * len(found) >= len(wanted)


def _without_denied(said: Words) -> Words:
    """Leave out the word after each "not", as in "Lyon, not Paris"."""
    before = ("", *said)
    return tuple(word for word, last in zip(said, before, strict=False) if last != "not")


def _joined_pairs(said: Words) -> set[str]:
    return {first + second for first, second in pairwise(said) if not is_number(first)}


def _places(word: str, said: Words) -> list[int]:
    return [place for place, other in enumerate(said) if _are_alike(word, other)]


def _are_alike(word: str, other: str) -> bool:
    """Tell whether two words are one, but for their endings or a slip in a long one."""
    if word == other or word[0] != other[0] or is_number(word):
        return word == other
    start, longer = _shared_start(word, other), max(len(word), len(other))
    if start >= _LEAST_STEM and longer - start <= 3:
        return True
    end = _shared_start(word[start:][::-1], other[start:][::-1])
    return longer >= _LEAST_MISSPELT and start + end >= longer - 1


def _shared_start(first: str, second: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))


def _has_rival(wanted: Words, found: list[str], said: Words, asked: frozenset[str]) -> bool:
    """Tell whether another year, month or number stands in for one of the answer's."""
    missing = {_sort_of(word) for word in wanted if word not in found} - {None}
    return any(_sort_of(word) in missing for word in set(said) - set(wanted) - asked)


def _sort_of(word: str) -> str | None:
    if is_number(word):
        return "year" if len(word) == 4 else "number"
    return _SORTS.get(word)


def _is_other_place(full: Words, said: Words, asked: frozenset[str]) -> bool:
    """Tell whether the answer is only said as part of another name, as in West Virginia."""
    before = [last for last, word in pairwise(("", *said)) if word == full[0]]
    return bool(before) and all(last in _QUARTERS and last not in asked for last in before)


def _is_replaced(full: Words, word: str, said: Words) -> bool:
    """Tell whether a pair's other word gives way to a near twin, as in carbon monoxide."""
    if len(full) != 2 or is_number(word):
        return False
    step = 1 - 2 * full.index(word)
    missing = full[full.index(word) + step]
    takers = [said[p + step] for p in _places(word, said) if 0 <= p + step < len(said)]
    return missing not in takers and any(
        (len(missing) == len(taker) == 1 and taker != BREAK)
        or (missing[-4:] == taker[-4:] and missing[0] != taker[0])
        for taker in takers
    )


def _is_namesake(full: Words, word: str, prediction: str, asked: frozenset[str]) -> bool:
    """Tell whether the one word found is always in another name, as "George" in "George Bush"."""
    said, capitalised = plain_words(prediction), " ".join(_CAPITALISED.findall(prediction))
    names = set(plain_words(capitalised)) - FILLERS - asked - set(full)
    places = _places(word, said)
    for step in (-1, 1):
        if not places or not 0 <= full.index(word) + step < len(full):
            continue
        missing = full[full.index(word) + step]
        takers = [said[p + step] if 0 <= p + step < len(said) else BREAK for p in places]
        # The same first letters may be a short form, as in Pat for Patrick.
        if missing not in FILLERS and all(t in names and t[:3] != missing[:3] for t in takers):
            return True
    return False
