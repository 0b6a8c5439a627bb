"""Benchmark results across runs: tables, the matrix and comparisons."""
