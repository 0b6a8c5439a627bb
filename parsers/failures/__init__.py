"""Errors in a log: tracebacks, verdicts and the rules that name them."""
