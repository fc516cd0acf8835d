"""Finding the inputs that are nearly the same, in time that grows with their number."""
