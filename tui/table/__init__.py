"""The one table that every tab uses."""

from benchtui.tui.table.columns import Column, Sort
from benchtui.tui.table.widget import Table

__all__ = ["Column", "Sort", "Table"]
