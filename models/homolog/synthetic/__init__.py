"""Generated shapes and scenes with known correspondence, and the examples."""
