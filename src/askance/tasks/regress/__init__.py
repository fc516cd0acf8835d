"""Regression: a prediction is one or more numbers."""
