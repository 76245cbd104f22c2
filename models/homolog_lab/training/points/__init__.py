"""Training data and recipe for the point-set matcher."""
