"""Between torch and the stored form: each weight once, with ONNX graphs that point at it."""
