"""Sparse point sets."""
