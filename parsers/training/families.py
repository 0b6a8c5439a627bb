"""Groups tables into families: one kind of line, whose optional fields may come and go."""

from collections import Counter as Tally
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchtui.parsers.series import Floats, Ints
from benchtui.parsers.training import names
from benchtui.parsers.training.fields import column_for
from benchtui.parsers.training.layout import Cell, Column, Counter, Layout, Metric, Role
from benchtui.parsers.training.producers import Dialects
from benchtui.parsers.training.tables import Table

_CLOCK_LABELS = ("time", "duration", "elapsed", "eta")
_HEADING_REACH = 3  # lines
_CONFIRMING_PRINTS = 3
"""A line that may be configuration is believed once its counter has taken this many values."""


class Rows:
    """The rows of several tables, in file order. One table's columns are not copied."""

    def __init__(self, tables: Iterable[Table]) -> None:
        self.tables = tuple(tables)
        self._order: Ints | None = None
        if len(self.tables) > 1:
            self._order = np.argsort(np.concatenate([table.offsets for table in self.tables]), kind="stable")

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def has(self, column: Column) -> bool:
        return any(column in table for table in self.tables)

    def __getitem__(self, column: Column) -> Floats:
        """Return a column, with NaN in the rows that lack it."""
        return self.merge([table[column] if column in table else np.full(len(table), np.nan) for table in self.tables])

    def get(self, column: Column) -> Floats | None:
        return self[column] if self.has(column) else None

    def merge(self, parts: list[NDArray[Any]]) -> NDArray[Any]:
        if self._order is None:
            return parts[0] if parts else np.empty(0, np.int64)
        return np.concatenate(parts)[self._order]

    @cached_property
    def offsets(self) -> Ints:
        return self.merge([table.offsets for table in self.tables])

    @cached_property
    def lines(self) -> Ints:
        return self.merge([table.lines for table in self.tables])

    def rows_of(self, tables: Iterable[Table]) -> Ints:
        """Return the rows that come from some of the tables."""
        return np.sort(np.concatenate([np.empty(0, np.int64), *(self._rows_by_table[table] for table in tables)]))

    @cached_property
    def _rows_by_table(self) -> dict[Table, Ints]:
        rows = np.arange(len(self)) if self._order is None else np.argsort(self._order)
        ends = accumulate(map(len, self.tables))
        return {table: rows[end - len(table) : end] for table, end in zip(self.tables, ends, strict=True)}


class Family(Rows):
    @property
    def layout(self) -> Layout:
        return self.tables[0].layout

    @property
    def counter(self) -> Counter:
        return self.layout.counter

    @cached_property
    def metrics(self) -> dict[Metric, int]:
        """Each metric, and how many rows carry it."""
        counts: Tally[Metric] = Tally()
        for table in self.tables:
            counts.update(dict.fromkeys(table.layout.metrics, len(table)))
        return counts

    @cached_property
    def winners(self) -> dict[str, Metric]:
        """For each shared name, the metric with the best claim to it."""
        claimants: dict[str, list[Metric]] = {}
        for metric in self.metrics:
            if metric.shared and (metric.claim != names.GUESSED_LOSS or self._falls(metric)):
                claimants.setdefault(metric.shared, []).append(metric)
        won = {}
        for shared, rivals in claimants.items():
            best = min(rivals, key=lambda metric: (metric.claim, -self.metrics[metric]))
            if best.claim < names.SOLE_LOSS or sum(rival.claim == best.claim for rival in rivals) == 1:
                won[shared] = best
        return won

    def _falls(self, metric: Metric) -> bool:
        values = Rows(table for table in self.tables if metric in table)[metric]
        return bool(self.counter or self.has(Role.EPOCH)) and bool(values[-1] < values[0]) and bool((values % 1).any())

    @cached_property
    def producer(self) -> str | None:
        named = [table for table in self.tables if table.layout.producer]
        return max(named, key=len).layout.producer if named else None

    @cached_property
    def credible(self) -> bool:
        """Say whether these are lines of progress, rather than configuration, source code or chance."""
        counted = self.has(Role.STEP) or self.has(Role.EPOCH)
        loss = self.winners.get("loss") or self.winners.get("val_loss")
        sure = any(not table.layout.doubtful for table in self.tables)
        if self.layout.structured or (counted and loss and sure):
            return True
        if counted and not loss:
            known = any(metric.known for metric in self.metrics) or (self.has(Role.TOTAL) and self.counter != "pair")
            counts = self[Role.STEP if self.has(Role.STEP) else Role.EPOCH][:1000]
            return known and len(set(counts.tolist())) >= (2 if sure else _CONFIRMING_PRINTS)
        if loss is None:
            return False
        values = np.concatenate([table[loss][:1000] for table in self.tables if loss in table])
        return len(set(values.tolist())) >= (2 if sure else _CONFIRMING_PRINTS)


def families_of(tables: Iterable[Table]) -> list[Family]:
    """Return the families of records that carry metrics, in the order of their first lines."""
    grouped: dict[tuple[object, ...], list[Table]] = {}
    for table in sorted(tables, key=lambda table: int(table.offsets[0])):
        layout = table.layout
        if layout.kind == "record" and layout.metrics:
            key = (layout.counter, Role.EPOCH in table, layout.tag, layout.validation, layout.summary)
            grouped.setdefault(key, []).append(table)
    return [Family(members) for members in grouped.values()]


def named_rows(tables: list[Table], dialects: Dialects) -> Iterator[Table]:
    """Give rows of bare numbers the labels of a header of their width."""
    headers = {len(table.layout.labels): table for table in tables if table.layout.kind == "header"}
    # A last column of clock times is not among a row's numbers.
    timed = {width - 1: table for width, table in headers.items() if table.layout.labels[-1].lower() in _CLOCK_LABELS}
    headers = timed | headers
    for table in tables:
        header = headers.get(table.layout.cells) if table.layout.kind == "row" else None
        if header is None or table.offsets[-1] < header.offsets[0]:
            continue
        producer = dialects.producer_of(header.sample)
        counter = table.layout.counter
        columns: dict[Column, Column] = {role: role for role in (Role.STEP, Role.TOTAL) if role in table}
        for position, label in enumerate(header.layout.labels):
            meaning = names.role_of(label)
            column = meaning.role if meaning else column_for(label, "", producer, dialects.aliases)
            if column is None or column in columns or Cell(position) not in table:
                continue
            columns[column] = Cell(position)
            counter = counter or (meaning.counter if meaning else "")
            if column in (Role.STEP, Role.EPOCH) and Cell(position, denominator=True) in table:
                columns[Role.TOTAL if column is Role.STEP else Role.EPOCHS] = Cell(position, denominator=True)
        if not (table[columns[Role.STEP]] % 1).any() if Role.STEP in columns else Role.EPOCH in columns:
            layout = Layout(
                "record",
                tuple(columns),
                counter,
                "table",
                structured=True,
                producer=producer.name if producer else None,
            )
            yield table.relabelled(layout, columns, int(header.offsets[0]))


def _under_a_heading(family: Family, tables: list[Table]) -> bool:
    """Say whether a loss that was printed only once stands right under a line such as "Epoch 1/10"."""
    loss = family.winners.get("loss")
    if loss is None:
        return False
    reach = _HEADING_REACH * (10 if names.phase_of(loss.name) else 1)
    line = min(table.lines[0] for table in family.tables if loss in table)
    headings = (table for table in tables if table.layout.kind == "record" and not table.layout.doubtful)
    return any(
        ((line - table.lines - 1) // reach == 0).any()
        for table in headings
        if Role.EPOCH in table or Role.TOTAL in table
    )


def main_family(families: list[Family], tables: list[Table]) -> Family | None:
    """Return the regular metric line: the one that gives the training loss, or failing that the steps."""
    credible = [family for family in families if family.credible or _under_a_heading(family, tables)]
    most = max((family.metrics[family.winners["loss"]] for family in credible if "loss" in family.winners), default=0)

    def merit(family: Family) -> tuple[int, ...]:
        loss = family.winners.get("loss")
        prints = family.metrics[loss] if loss else len(family)
        stray = prints < _CONFIRMING_PRINTS and 3 * prints < most
        return (
            loss is not None,
            loss is not None and loss.claim < 0,
            not stray,
            loss is not None and loss.claim < names.SOLE_LOSS,
            not family.layout.validation,
            bool(family.counter),
            not family.layout.summary,
            prints,
            "val_loss" not in family.winners,
            len(family.metrics),
        )

    return max(credible, key=merit, default=None)
