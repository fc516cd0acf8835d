"""Gates, states and gradients, for coverage and fuzzing."""
