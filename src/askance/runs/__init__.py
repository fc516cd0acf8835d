"""What askance stores: versioned, atomic and resumable."""
