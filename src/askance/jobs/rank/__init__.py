"""`askance rank`."""
