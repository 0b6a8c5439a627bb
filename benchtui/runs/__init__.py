"""Runs: what the sources of one job add up to."""
