"""Reports, rendered from run folders alone."""
