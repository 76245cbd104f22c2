"""Data generators, one training loop and three recipes."""
