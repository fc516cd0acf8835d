"""Generation: a prediction is a short answer that the model wrote itself."""
