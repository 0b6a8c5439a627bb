"""Widgets that put plots on the screen."""
