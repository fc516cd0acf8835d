"""The ways in which `fuzz` changes inputs, which `--kind` chooses among."""
