"""The signals by which inputs can be ordered."""
