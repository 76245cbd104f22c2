"""The network for surfaces."""
