"""Surprise scores over plain arrays, and the distance kernel under them."""
