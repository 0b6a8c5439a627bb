"""The panel under a table, on the run that is selected."""
