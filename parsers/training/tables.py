"""Column tables that only grow: one for each layout of record in a source."""

import copy
from collections.abc import Iterator

import numpy as np

from benchtui.parsers.series import Floats, Ints
from benchtui.parsers.training.layout import Column, Layout

MOST_LAYOUTS = 4000
_LONGEST_SAMPLE = 400


class Table:
    """Rows in file order. A view of its columns stays valid while it grows."""

    def __init__(self, layout: Layout, sample: str = "") -> None:
        self.layout = layout
        self.sample = sample[:_LONGEST_SAMPLE]  # its first line
        self._index = {column: place for place, column in enumerate(layout.columns)}
        self._size = 0
        self._values: Floats = np.empty((len(layout.columns), 0))
        self._places: Ints = np.empty((2, 0), np.int64)

    def __len__(self) -> int:
        return self._size

    def __contains__(self, column: Column) -> bool:
        return column in self._index

    def __getitem__(self, column: Column) -> Floats:
        return self._values[self._index[column], : self._size]

    @property
    def offsets(self) -> Ints:
        return self._places[0, : self._size]

    @property
    def lines(self) -> Ints:
        return self._places[1, : self._size]

    def extend(self, values: Floats, offsets: Ints, lines: Ints) -> None:
        """Append rows; `values` has one row for each column."""
        start, end = self._size, self._size + len(offsets)
        if end > self._places.shape[1]:
            capacity = max(end, 2 * start)
            grown, places = np.empty((len(self._values), capacity)), np.empty((2, capacity), np.int64)
            grown[:, :start], places[:, :start] = self._values[:, :start], self._places[:, :start]
            self._values, self._places = grown, places
        self._values[:, start:end] = values
        self._places[0, start:end] = offsets
        self._places[1, start:end] = lines
        self._size = end

    def after(self, offset: int) -> "Table":
        return self.relabelled(self.layout, {column: column for column in self.layout.columns}, offset)

    def relabelled(self, layout: Layout, columns: dict[Column, Column], after: int) -> "Table":
        """Return the rows past an offset under another layout; `columns` maps its columns to ours."""
        rows = self.offsets > after
        table = Table(layout, self.sample)
        values = np.array([self[columns[name]][rows] for name in layout.columns]).reshape(-1, int(rows.sum()))
        table.extend(values, self.offsets[rows], self.lines[rows])
        return table


class Tables:
    def __init__(self) -> None:
        self._by_layout: dict[Layout, Table] = {}
        self.overflowed = False

    def __iter__(self) -> Iterator[Table]:
        return iter(self._by_layout.values())

    def get(self, layout: Layout) -> Table | None:
        return self._by_layout.get(layout)

    def add(self, layout: Layout, sample: str = "") -> Table | None:
        """Return None past the limit. The last places are kept for lines with a loss."""
        has_loss = any(metric.shared == "loss" for metric in layout.metrics)
        if len(self._by_layout) >= (MOST_LAYOUTS if has_loss else MOST_LAYOUTS * 3 // 4):
            self.overflowed = True
            return None
        table = self._by_layout[layout] = Table(layout, sample)
        return table

    def fork(self) -> "Tables":
        """Return tables that share our rows, and whose further rows we do not see."""
        twin = copy.copy(self)
        twin._by_layout = {layout: copy.copy(table) for layout, table in self._by_layout.items()}
        return twin
