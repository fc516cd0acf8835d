"""Running any backend over inputs, into a store."""
