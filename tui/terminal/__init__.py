"""The terminal itself: what it can show, its keys and signals, and the bytes sent to it."""
