"""Training output: steps, metrics, set-up and events."""
