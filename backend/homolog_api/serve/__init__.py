"""What `homolog serve` runs. It needs Linux or macOS."""
