"""Models against environments, or any field against another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from benchtui.bench.catalog import Catalog, Row
from benchtui.bench.fields import Key
from benchtui.bench.matrix import MARKS, Cell, Heading, Line, Matrix, build_matrix, speed_in, tests_of, usual_tests
from benchtui.bench.selection import axis_choices, select
from benchtui.bench.tables.matrix import matrix_sheet
from benchtui.bench.tables.sheet import Sheet
from benchtui.tui.benchmarks import cells
from benchtui.tui.benchmarks.matrix_pane import pane_lines
from benchtui.tui.benchmarks.view import View, step
from benchtui.tui.look import Look
from benchtui.tui.names import Names
from benchtui.tui.table import Column
from benchtui.tui.table.columns import GAP
from benchtui.tui.table.view import GUTTER, MARGIN
from benchtui.tui.text import plain, shorten
from benchtui.wording import plural

_LEAST_CELL, _ROOMY_CELL = 11, 20
_LEAST_LABEL, _MOST_DETAIL = 20, 32
_SPREAD_WIDTH = len(" ± 00.00")
_ROLES = {"best": "bold good", "tied": "good", None: ""}


class MatrixView(View[Line]):
    NAME, KEY = "Matrix", "m"
    KEYS_TITLE = "The benchmark matrix"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket", "step(1)", "next test", tooltip="Show the next test"),
        Binding("left_square_bracket", "step(-1)", "previous test", show=False, tooltip="Show the previous test"),
        Binding("p", "pick", "pick test", show=False, tooltip="Pick the test from a list"),
        Binding("r", "axis('down')", "rows", tooltip="Choose the field for the rows"),
        Binding("x", "axis('across')", "columns", tooltip="Choose the field for the columns"),
    ]

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog, lambda line: line.key, cell_cursor=True)
        self.matrix = Matrix(None, "model", "env", (), ())
        self._axes = {"down": "model", "across": "env"}
        self._chosen: str | None = None
        self._tests: list[str] = []
        self._shape: object = None

    def fill(self) -> None:
        rows = select(self.catalog.rows, self.filter)
        self._tests = tests_of(rows)
        test = self._chosen if self._chosen in self._tests else next(iter(usual_tests(rows)), None)
        self.matrix = build_matrix(self.catalog.rows, test, self._axes["down"], self._axes["across"], self.filter)
        self.table.empty = [cells.NO_MATCH]
        self.table.set_rows(self.matrix.lines, self._columns())
        self.count = len(rows), len(self.catalog.rows)
        place = f" {self._tests.index(test) + 1}/{len(self._tests)}" if test and len(self._tests) > 1 else ""
        self.caption = Text.assemble(plain(test or "", "strong"), (" t/s" * bool(test) + place, "muted"))

    def on_resize(self) -> None:
        self.table.set_rows(self.matrix.lines, self._columns())

    def _columns(self) -> Sequence[Column[Line]]:
        matrix = self.matrix
        labels = [line.label for line in matrix.lines]
        detail = min(_MOST_DETAIL, self.size.width // 6, cells.widest(line.detail for line in matrix.lines))
        room = self.size.width - GUTTER - MARGIN - (detail and detail + GAP)
        count = max(1, len(matrix.headings))
        label = min(
            cells.widest(labels, len(matrix.down)), max(_LEAST_LABEL, room // 3, room - count * (_ROOMY_CELL + GAP))
        )
        each = max(_LEAST_CELL, (room - label) // count - GAP)
        shape = labels, label, detail, each, [heading[:2] for heading in matrix.headings], matrix.down
        if shape == self._shape:
            return self.table.columns
        self._shape = shape
        names, titles = Names(set(labels)), Names(heading.label for heading in matrix.headings)
        title = matrix.down.capitalize()
        columns: list[Column[Line]] = [
            Column(
                "",
                title,
                lambda line, width: plain(names.fit(line.label, width)),
                lambda line: line.key[0],
                label,
                pinned=True,
            )
        ]
        if detail:
            columns.append(Column(" ", "", _detail_cell, None, detail, pinned=True))
        for heading in matrix.headings:
            width = min(each, cells.widest([heading.label], _ROOMY_CELL))
            draw, value = partial(_speed_cell, heading.key), partial(speed_in, column=heading.key)
            columns.append(
                Column(
                    repr(heading.key), titles.fit(heading.label, width), draw, value, width, right=True, descending=True
                )
            )
        return columns

    def _heading(self) -> Heading | None:
        column = self.table.current_column
        return next((each for each in self.matrix.headings if column and repr(each.key) == column.key), None)

    def pane_height(self, height: int) -> int:
        return max(6, min(height // 3, len(self.matrix.headings) + 7))

    def describe(self, row: Line, look: Look, width: int, height: int) -> Sequence[Text]:
        heading = self._heading()
        return pane_lines(self.matrix, row, heading, self.catalog, look, width, height) if heading else []

    def source(self, row: Line) -> Row | None:
        heading = self._heading()
        cell = row.cells.get(heading.key) if heading else None
        return cell.rows[0] if cell else None

    def sheet(self) -> Sheet:
        return matrix_sheet(replace(self.matrix, lines=tuple(self.table.rows)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "axis" or len(self._tests) > 1

    def action_step(self, by: int) -> None:
        self._chosen = step(self._tests, self.matrix.test, by)
        self.refill()

    def action_pick(self) -> None:
        self.pick("Test", [(test, test, "") for test in self._tests], partial(setattr, self, "_chosen"))

    def action_axis(self, axis: str) -> None:
        def choose(name: str) -> None:
            other = "across" if axis == "down" else "down"
            if self._axes[other] == name:
                self._axes[other] = self._axes[axis]
            self._axes[axis] = name

        choices = [(name, name, plural(count, "value")) for name, count in axis_choices(self.catalog.rows)]
        self.pick("Rows" if axis == "down" else "Columns", choices, choose)


def _detail_cell(line: Line, width: int) -> Text:
    return plain(shorten(line.detail, width), "muted")


def _speed_cell(column: Key, line: Line, width: int) -> Text:
    cell: Cell | None = line.cells.get(column)
    if cell is None:
        return Text("·", "faint")
    if cell.pool is None:
        return cells.gap_text(cell.rows[0])
    role = _ROLES[cell.rank]
    text = Text.assemble((MARKS[cell.rank] + " " * bool(cell.rank), role), cells.pool_text(cell.pool, 0, role))
    extra = f" ×{cell.pool.repeats}" if cell.pool.repeats > 1 else ""
    if width >= _ROOMY_CELL - 2:  # the means stay in line, whatever follows them
        extra = (
            extra or ("" if cell.pool.std is None else f" ± {cell.pool.std:.{2 if cell.pool.std < 100 else 0}f}")
        ).ljust(_SPREAD_WIDTH)
    return text.append(extra if text.cell_len + len(extra) <= width else "", "muted")
