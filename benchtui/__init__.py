"""Watch training jobs and benchmarks, and triage failed runs, from the logs they already write."""

__version__ = "0.1.0"
