"""Many specimens at once."""
