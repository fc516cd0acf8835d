"""All contact with a user's PyTorch model. Importing a module from here imports torch."""
