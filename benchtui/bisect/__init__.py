"""Finds the commit that broke or slowed a command, here or across CI jobs."""
