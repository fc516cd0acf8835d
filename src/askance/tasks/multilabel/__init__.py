"""Multi-label classification: a prediction is any number of labels."""
