"""Training and benchmarks. Only the command line imports this package."""
