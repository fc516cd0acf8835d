"""Classification: a prediction is one of a list of classes."""
