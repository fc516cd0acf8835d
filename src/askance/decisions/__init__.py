"""Tying what people decided to the rows that they judged, and joining their files."""
