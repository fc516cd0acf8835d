"""The ways to identify and run a model."""
