"""Coverage criteria over a recurrent layer's signals, and minimal suites."""
