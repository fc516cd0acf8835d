"""Properties by which inputs can be grouped in words, for slices and for drift."""
