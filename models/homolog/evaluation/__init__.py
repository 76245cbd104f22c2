"""Errors against ground truth, and the benchmark runner."""
