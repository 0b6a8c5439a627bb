"""Sources: finding logs, and following them as they change."""
