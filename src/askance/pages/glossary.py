"""The terms that reports use, and what they mean."""

import re

# By the term: a pattern for its uses, and its definition.
TERMS = {
    "accuracy": ("accuracy", "The share of predictions that are right."),
    "adversarial": ("adversarial", "Of a mutant: it alters the model's answer."),
    "APFD": ("APFD", "How early the wrong predictions come in an order: 0.5 by chance, 1 at best."),
    "AUROC": (
        "AUROC",
        "The chance that a wrong prediction ranks above a right one: 0.5 by luck, 1 at best.",
    ),
    "calibration": (
        "calibrat",
        "How well stated chances match how often things happen; its error is the mean gap. In "
        "coverage, setting the limits by what the model usually does.",
    ),
    "condition": ("conditions", "One thing that the model's memory can do, which a test may meet."),
    "consensus miss": ("consensus miss", "A label that is among no expert's few best guesses."),
    "coverage": ("coverage", "The share of conditions that some test meets."),
    "criterion": ("criteri", "A family of conditions."),
    "drift": ("drift", "A change in what the inputs are like."),
    "entropy": ("entrop", "How spread out a model's belief is, in bits: 0 when it is certain."),
    "evaluation": ("evaluations", "Running the model on one input; a gradient counts one more."),
    "exact match": ("exact match", "The share of predictions that are just the right answer."),
    "expert": ("expert", "A model whose opinion askance asked."),
    "F1": ("F1", "Partial credit, from 0 to 100, for the right words or labels in an answer."),
    "gate": (
        "gates?\\b",
        "A check that can fail a run. In a recurrent layer, a valve on what its memory keeps, "
        "takes in or passes on.",
    ),
    "gradient": ("gradient", "The direction in which an input most changes the model's answer."),
    "interval": ("interval", "The range that should hold the true figure, 19 times in 20."),
    "L∞, L2": ("L∞|L2\\b", "The largest change of any one value; the length of all the changes."),
    "log loss": ("log loss", "How badly stated chances foretold what happened. Lower is better."),
    "Mann-Whitney U": ("Mann-Whitney", "A test of whether one group's values tend to be higher."),
    "minimal suite": ("minimal suite", "A few tests that meet all the conditions that any meets."),
    "mutant": ("mutant|mutation", "A slightly changed copy of an input, its original."),
    "p-value": ("p-value|\\(p [<=]", "How often luck alone would give so large a difference."),
    "radius": ("radius", "How far a mutant may lie from its original."),
    "recurrent layer": ("recurrent", "A part of a model that reads step by step, with a memory."),
    "reference": ("reference", "Inputs to compare with, usually those the model was trained on."),
    "sha256": ("sha256", "A fingerprint that changes if the model or the data does."),
    "signal": ("signal", "One way to order inputs by the risk of a mistake."),
    "slice": ("slice", "A group of inputs on which the model does worse than on the rest."),
    "state": ("state\\b", "A recurrent layer's memory."),
    "surprise": ("surprise", "How unlike the training inputs an input is, to the model."),
    "t-SNE": ("t-SNE", "A way to draw many numbers as a map, with alike ones close together."),
    "trace": ("trace", "The numbers that one layer inside the model computes for an input."),
    "WordNet": ("WordNet", "Princeton's English dictionary, which says what is a kind of what."),
}


def terms_in(page: str) -> dict[str, str]:
    """Return the terms that a page's text uses, with their definitions."""
    text = re.sub(r"<[^>]*>", " ", page)
    return {
        term: definition
        for term, (pattern, definition) in TERMS.items()
        if re.search(rf"(?<!\w)(?:{pattern})", text, re.IGNORECASE)
    }
