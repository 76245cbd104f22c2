"""Accuracy on public data sets and on a user's own, beside the tools that a user would install instead."""
