"""The content of each job's `summary.json`. These keys are released, so they only ever grow."""
