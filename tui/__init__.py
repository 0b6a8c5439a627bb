"""The Textual app. It draws snapshots of runs and computes nothing about them."""
