"""Benchmarks: shared cases, and the comparison with peers."""
