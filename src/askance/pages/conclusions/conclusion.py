"""A run's conclusion, and the words that all of them share."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

# No verdict rests on fewer inputs, and a smaller fall in accuracy is no bad news.
FEW, NOTABLE_FALL = 30, 0.02


class Tone(Enum):
    GOOD = "Good news"
    MIXED = "Mixed news"
    BAD = "Bad news"
    UNKNOWN = "Too early to tell"
    DONE = "Done"


class Point(NamedTuple):
    """A sentence, with the part of the page that shows it, or what to type to act on it."""

    text: str
    anchor: str = ""
    command: str = ""


@dataclass(frozen=True)
class Conclusion:
    """It must fit a phone's screen up to the first of `steps`, and use no term of the glossary."""

    question: str
    tone: Tone
    headline: str
    found: list[Point]
    certainty: str
    steps: list[Point]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun + 's'}"


def verb(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural
