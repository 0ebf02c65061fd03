"""Time fastsparse against its peers at equal accuracy: ``python -m benchmarks.peers``."""
