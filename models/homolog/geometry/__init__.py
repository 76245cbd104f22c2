"""Geometry in NumPy, SciPy and numba."""
