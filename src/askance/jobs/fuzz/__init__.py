"""`askance fuzz`, `cover` and `replay`."""
