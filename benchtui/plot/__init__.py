"""The arithmetic of charts and sparklines: numbers in, rows of characters out."""
