"""Changing a text without changing what it says."""
