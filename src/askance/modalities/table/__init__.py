"""Rows of numbers, categories, dates and gaps."""
