"""Keras files as PyTorch modules, without Keras or TensorFlow."""
