"""Turning inputs into calls of a module, and its output into arrays."""
