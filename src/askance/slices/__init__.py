"""The groups of inputs on which a model fails."""
