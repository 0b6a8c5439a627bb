"""Checks a run against a baseline."""
