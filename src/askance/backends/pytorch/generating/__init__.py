"""Running Hugging Face models that write their answers."""
