"""Training data and recipe for the image matcher."""
