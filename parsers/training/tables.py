"""Column tables that only grow: one for each layout of record in a source."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchtui.parsers.series import Floats, Ints, Mask
from benchtui.parsers.training.layout import Column, Layout

MOST_LAYOUTS = 4000
_LONGEST_SAMPLE = 400
_LARGE_COLUMN = 1 << 14


class Table:
    """Rows in file order. A view of its columns stays valid while it grows."""

    def __init__(self, layout: Layout, sample: str = "") -> None:
        self.layout = layout
        self.sample = sample[:_LONGEST_SAMPLE]  # its first line
        self._index = {column: place for place, column in enumerate(layout.columns)}
        self._size = 0
        # A column that has had one value so far, as a total or a batch size has, takes no room.
        self._constants: Floats = np.empty(0)
        self._varying: dict[int, Floats] = {}
        self._offsets: Ints = np.empty(0, np.int64)
        self._lines: Ints = np.empty(0, np.int64)

    def __len__(self) -> int:
        return self._size

    def __contains__(self, column: Column) -> bool:
        return column in self._index

    def __getitem__(self, column: Column) -> Floats:
        place = self._index[column]
        if place in self._varying:
            return self._varying[place][: self._size]
        return np.ndarray((self._size,), np.float64, self._constants, 8 * place, (0,))

    @property
    def offsets(self) -> Ints:
        return self._offsets[: self._size]

    @property
    def lines(self) -> Ints:
        return self._lines[: self._size]

    def extend(self, values: Floats, offsets: Ints, lines: Ints) -> None:
        """Append at least one row; `values` has one row for each column."""
        start = self._size
        if not start:
            self._constants = values[:, 0].copy()
        varies = (values.view(np.int64) != self._constants.view(np.int64)[:, None]).any(axis=1).tolist()
        self._varying = {
            place: _appended(
                self._varying[place] if place in self._varying else np.full(start, self._constants[place]),
                start,
                values[place],
            )
            for place, differs in enumerate(varies)
            if differs or place in self._varying
        }
        self._offsets = _appended(self._offsets, start, offsets)
        self._lines = _appended(self._lines, start, lines)
        self._size += len(offsets)

    def part(self, rows: Mask, layout: Layout | None = None, columns: Mapping[Column, Column] | None = None) -> "Table":
        """Return some rows, perhaps under another layout, whose columns `columns` maps to ours."""
        table = Table(layout or self.layout, self.sample)
        if count := int(rows.sum()):
            values = [self[columns[name] if columns else name][rows] for name in table.layout.columns]
            table.extend(np.array(values).reshape(-1, count), self.offsets[rows], self.lines[rows])
        return table


def _appended(column: NDArray[Any], start: int, more: NDArray[Any]) -> NDArray[Any]:
    end = start + len(more)
    if end > len(column):
        # Pages that are never written cost nothing, and copying does.
        grown = np.empty(max(end, start * (4 if start > _LARGE_COLUMN else 2)), column.dtype)
        grown[:start] = column[:start]
        column = grown
    column[start:end] = more
    return column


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
