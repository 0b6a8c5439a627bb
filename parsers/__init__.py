"""Bytes in, facts out. Nothing here touches a file, the clock, the terminal or pandas."""
