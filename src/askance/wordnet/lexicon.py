"""The shipped extract of WordNet 3.0, which scripts/build_wordnet.py makes."""

import lzma
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_DATA = files("askance.wordnet") / "data"
PHYSICAL_THING, LIVING_THING = "n00001930", "n00004258"
SYNSET_ID = re.compile(r"n\d{8}")
_PLURAL_ENDINGS = {"s": "", "ses": "s", "xes": "x", "zes": "z", "ches": "ch", "shes": "sh"}
_PLURAL_ENDINGS |= {"men": "man", "ies": "y"}


@dataclass(frozen=True)
class Synset:
    """One meaning, with the words that can have it."""

    id: str
    names: tuple[str, ...]
    parents: tuple[str, ...]
    is_instance: bool  # one particular person or place
    wholes: tuple[str, ...]  # what it is a part of
    definition: str

    @property
    def name(self) -> str:
        return self.names[0]


@cache
def table(name: str) -> dict[str, str]:
    """Load a table, and leave its rows unparsed until they are asked for: five times as fast."""
    text = lzma.decompress((_DATA / f"{name}.tsv.xz").read_bytes()).decode()
    return dict(line.split("\t", 1) for line in text.splitlines())


def is_synset(synset_id: str) -> bool:
    return synset_id in table("synsets")


@cache
def synset(synset_id: str) -> Synset:
    names, hypernyms, classes, wholes, definition = table("synsets")[synset_id].split("\t")
    return Synset(
        synset_id,
        tuple(name.replace("_", " ") for name in names.split()),
        (*hypernyms.split(), *classes.split()),
        bool(classes),
        tuple(wholes.split()),
        definition,
    )


def senses(word: str, parts_of_speech: str = "n") -> list[str]:
    """Return the exact word's synsets, commonest first. A part of speech is n, v, a or r."""
    key = "_".join(word.lower().split())
    return [
        part + offset
        for part in parts_of_speech
        for offset in table("senses").get(f"{part} {key}", "").split()
    ]


def singulars(noun: str) -> list[str]:
    """Return the nouns in WordNet of which this word could be the plural."""
    key = "_".join(noun.lower().split())
    forms = table("irregular_forms").get(f"n {key}", "").split()
    if not key.endswith("ss"):
        forms += [key.removesuffix(a) + b for a, b in _PLURAL_ENDINGS.items() if key.endswith(a)]
    return [form.replace("_", " ") for form in dict.fromkeys(forms) if senses(form)]


@cache
def ancestors(synset_id: str) -> dict[str, int]:
    """Return a synset and all above it, each with the fewest steps up to it."""
    steps = {synset_id: 0}
    for parent in synset(synset_id).parents:
        for ancestor, count in ancestors(parent).items():
            steps[ancestor] = min(steps.get(ancestor, count + 1), count + 1)
    return steps


def depth(synset_id: str) -> int:
    return len(ancestors(synset_id)) - 1


def common_ancestor(first: str, second: str) -> tuple[str, int, int]:
    """Return the nearest ancestor of two nouns, and the steps up to it from each."""
    up, other = ancestors(first), ancestors(second)
    nearest = min(up.keys() & other.keys(), key=lambda s: (up[s] + other[s], -depth(s), s))
    return nearest, up[nearest], other[nearest]


def imagenet_synsets() -> list[str]:
    """Return ILSVRC 2012's classes, in the order that ImageNet models score them."""
    return (_DATA / "imagenet.txt").read_text().split()
