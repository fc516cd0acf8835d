"""All contact with a user's model. Importing a module from here imports torch."""
