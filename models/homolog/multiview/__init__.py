"""Sets of photos, matched into a COLMAP database. Each step takes and gives bytes, so any machine can run it."""
