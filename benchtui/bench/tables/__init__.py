"""Benchmark tables for `benchtui bench`, each as text, Markdown, CSV and JSON."""
