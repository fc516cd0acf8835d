"""Hashes that tell one model from another."""
