"""`askance audit`."""
