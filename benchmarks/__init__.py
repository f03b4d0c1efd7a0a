"""A benchmark for recoverability reasoners. Run it with `python -m benchmarks`."""
