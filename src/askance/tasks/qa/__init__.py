"""Extractive question answering: a prediction is a span of the passage, or no answer."""
