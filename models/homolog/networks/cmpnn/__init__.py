"""The network for point sets."""
