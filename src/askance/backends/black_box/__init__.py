"""Models that show only their outputs: estimators, functions and ONNX files."""
