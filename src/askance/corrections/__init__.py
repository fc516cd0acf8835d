"""Writing people's decisions into a copy of a data set, in its own format."""
