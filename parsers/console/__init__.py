"""Reads text in bulk: thinks once about each shape of line, then decodes all lines of that shape together."""
