"""The files that trainers write beside their console."""
