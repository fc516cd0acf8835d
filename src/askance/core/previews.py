"""Inputs as pages show them."""

from typing import TypedDict


class Preview(TypedDict, total=False):
    """An excerpt of an input, or a small picture that travels inside the page."""

    id: str
    text: str
    text_pair: str
    columns: list[str]
    cells: list[str]
    marks: dict[str, str]  # a word for each unusual cell, by its place
    question: str
    passage: list[str]  # before, inside and after the marked span
    picture: str  # a data URI
    pixelated: bool
    is_chart: bool  # the picture is of a series


class SeriesPair(TypedDict):
    """The most changed features of an original and its mutant, each as features × steps."""

    features: list[int]
    original: list[list[float]]
    mutant: list[list[float]]


class PairPreview(TypedDict, total=False):
    """An original beside its mutant."""

    words: list[tuple[str, str]]  # pieces marked "same", "del" or "ins"
    cells: list[tuple[str, str, str]]  # each column's name, and its cell before and after
    series: SeriesPair
    panels: list[Preview]
