"""Labelled inputs that stand for all of them."""

from typing import NamedTuple

from askance.arrays import Array

# With labels on this share of the inputs, it hardly matters how those were picked.
NEARLY_ALL = 0.95


class Sample(NamedTuple):
    """Each labelled input's risk, its verdict, and how many inputs it stands for.

    The risk was not fitted on these labels.
    """

    risk: Array
    wrong: Array
    weights: Array


class Fair(NamedTuple):
    """The rows of such a sample, before any risk is chosen."""

    rows: Array
    wrong: Array
    weights: Array
