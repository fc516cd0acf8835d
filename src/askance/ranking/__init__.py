"""Risk from signals, and its evaluation against answers."""
