"""The three networks, the parts that they share, and their weights."""
