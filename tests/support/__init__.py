"""Real parts and small corpora for tests and benchmarks."""
