"""Spending a labelling budget, and learning from the labels."""
