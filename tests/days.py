"""Logs of a calibrated classifier on loan applications, a day at a time."""

import numpy as np
import pandas as pd


def day(count=1000, seed=0, weak=0.0, labelled=True):
    """`weak` adds errors that confidence misses, where hours are over 50 in the north."""
    generator = np.random.default_rng(seed)
    years = generator.integers(0, 40, count)
    table = pd.DataFrame(
        {
            "age": 20 + years + generator.integers(0, 5, count),
            "years": years,
            "hours": generator.integers(10, 70, count),
            "region": generator.choice(["north", "south", "east"], count),
            "prediction": generator.choice(["yes", "no"], count, p=[0.25, 0.75]),
            "confidence": 1 - 0.5 * generator.random(count) ** 4,
        }
    )
    wrong = generator.random(count) < 1 - table.confidence + weak * is_weak(table)
    label = np.where(wrong == (table.prediction == "yes"), "no", "yes")
    return table.assign(label=label) if labelled else table


def is_weak(table):
    return (table.hours > 50) & (table.region == "north")


def is_wrong(table):
    return (table.prediction != table.label).to_numpy()
