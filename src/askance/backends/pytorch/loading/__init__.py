"""Loading a model from a name, a file or an object."""
