"""Generated input pairs, for trying the product."""
