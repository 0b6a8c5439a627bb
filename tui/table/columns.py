"""A table's columns: how rows sort by them, and which of them fit."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from rich.text import Text

from benchtui.parsers.lines import Value

R = TypeVar("R")
GAP = 2
_DIGITS = re.compile(r"(\d{1,30})")


@dataclass(frozen=True, eq=False)
class Column(Generic[R]):
    key: str
    title: str
    cell: Callable[[R, int], Text]  # given a row and the column's width; called only for rows in view
    value: Callable[[R], Value] | None = None  # what it sorts by; None and NaN go last in either direction
    width: int = 10  # the least it can do with
    widest: int = 0  # it grows to this where there is room
    priority: int = 0  # the lowest leave first
    right: bool = False
    descending: bool = False  # the direction in which it sorts first
    pinned: bool = False  # never leaves, and stays while the others scroll sideways
    spare: bool = False  # shown only in the room that is left once the others have grown


class Sort(NamedTuple):
    column: str
    descending: bool = False


class Placed(NamedTuple):
    column: Column[Any]
    width: int


def sort_rows(rows: Iterable[R], value: Callable[[R], Value], descending: bool) -> list[R]:
    """Sort numbers as numbers and text naturally (run2 before run10). Ties keep their order."""
    known: list[tuple[tuple[Any, ...], R]] = []
    unknown = []
    for row in rows:
        found = value(row)
        if found is None or (isinstance(found, float) and math.isnan(found)):
            unknown.append(row)
        else:
            known.append(((1, _natural(found)) if isinstance(found, str) else (0, found), row))
    known.sort(key=lambda pair: pair[0], reverse=descending)
    return [row for _, row in known] + unknown


@lru_cache(1 << 15)
def _natural(text: str) -> tuple[str | int, ...]:
    return tuple(int(part) if index % 2 else part for index, part in enumerate(_DIGITS.split(text.casefold())))


def arrange(columns: Sequence[Column[R]], width: int, skip: int = 0, keep: str | None = None) -> list[Placed]:
    """Choose the columns that fit, by priority, then share out the room that is left.

    The first `skip` unpinned columns have scrolled away; the column named `keep` goes before any other of the rest.
    """
    loose = [column for column in columns if not column.pinned][skip:]
    if not skip:  # once scrolled, they come in their order, so that each can be reached
        loose.sort(key=lambda column: (column.key != keep, -column.priority))
    spare = [column for column in loose if column.spare and column.key != keep and not skip]
    widths = {column.key: column.width for column in columns if column.pinned}
    room = width + GAP - sum(least + GAP for least in widths.values())
    for wanted in ([column for column in loose if column not in spare], spare):
        for column in wanted:
            if column.width + GAP > room and widths:
                break
            widths[column.key] = column.width
            room -= column.width + GAP
        room = _grow([column for column in columns if column.key in widths], widths, room)
    return [Placed(column, widths[column.key]) for column in columns if column.key in widths]


def _grow(columns: Sequence[Column[R]], widths: dict[str, int], room: int) -> int:
    """Widen the columns a cell at a time, in turn, and return the room that is left."""
    while room > 0 and (growing := [column for column in columns if widths[column.key] < column.widest][:room]):
        for column in growing:
            widths[column.key] += 1
        room -= len(growing)
    return room
