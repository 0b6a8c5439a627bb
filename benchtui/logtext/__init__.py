"""Reads and searches a log's text where it lies on disk, whatever its size."""
