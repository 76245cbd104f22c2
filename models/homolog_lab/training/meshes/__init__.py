"""Training data and recipe for the surface matcher."""
