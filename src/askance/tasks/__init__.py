"""What a prediction is, when it is right, and what makes it doubtful."""
