"""Experts' opinions of a labelled set, and the findings that follow from them."""
