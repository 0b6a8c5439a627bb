"""CSV metrics, as Lightning, Keras and home-made loggers write them. An empty cell is no point."""

import re
from collections.abc import Mapping

from benchtui.parsers.text import decode
from benchtui.parsers.training import names
from benchtui.parsers.training.fields import column_for
from benchtui.parsers.training.layout import COUNTERS, Column, Counter, Layout, Metric, Number, Reading, Role
from benchtui.parsers.training.tokens import NON_FINITE, NUMBER

_SEPARATORS = (",", ";", "\t", "|")
_TITLE_LINES = 10
_MAY_BE_HEADER = re.compile(rb"^[^:={]*[,;\t|][^:={]*$")
_NUMBER_CELL = re.compile(
    rf"[\s\"']*[-+]?(?:(?P<comma>\d+,\d+(?:[eE][-+]?\d+)?)|{NUMBER}|{NON_FINITE})[\s\"'%]*", re.ASCII
)


class Header:
    """Reads the rows under one header line."""

    def __init__(self, labels: list[str], separator: str, aliases: Mapping[str, str]) -> None:
        self._cell = re.compile(rf'(?:^|(?<=[{separator}])) *(?:"[^"]*" *|[^{separator}]*)(?=[{separator}]|$)')
        self._columns: dict[int, Column] = {}
        counters: dict[Counter, int] = {}
        for position, label in enumerate(labels):
            meaning = None if label.lower() in aliases else names.role_of(label)
            if meaning and meaning.role is Role.STEP:
                counters.setdefault(meaning.counter, position)
            elif column := meaning.role if meaning else label and column_for(label, "", None, aliases):
                self._columns[position] = column
        self._counter: Counter = next((counter for counter in COUNTERS if counter in counters), "")
        if self._counter:
            self._columns[counters[self._counter]] = Role.STEP
        self._width = len(labels)

    @property
    def names_metrics(self) -> bool:
        columns = self._columns.values()
        known = [column for column in columns if isinstance(column, Metric) and column.known]
        counted = Role.STEP in columns or Role.EPOCH in columns
        return any(metric.shared == "loss" or counted for metric in known)

    def analyse(self, line: str) -> list[Reading]:
        cells = list(self._cell.finditer(line))
        found: dict[Column, Number] = {}
        for position, column in self._columns.items() if len(cells) >= min(self._width, 2) else ():
            cell = cells[position] if position < len(cells) else None
            if cell and (number := _NUMBER_CELL.fullmatch(line, *cell.span())):
                text = number[0].strip(" \"'%+-")
                start = line.index(text, cell.start())
                found.setdefault(column, Number((start, start + len(text)), decimal_comma=bool(number["comma"])))
        if self._counter and Role.STEP not in found:
            return []
        layout = Layout("record", tuple(found), self._counter, structured=True)
        return [Reading(layout, tuple(found.values()))] if layout.metrics else []


def find_header(head: bytes, aliases: Mapping[str, str], titled: bool) -> Header | None:
    """Return the header of a metrics table, which in a file named as one may stand under a title."""
    lines = re.split(rb"\r\n?|\n", head, maxsplit=_TITLE_LINES if titled else 1)[:-1]
    for raw in filter(_MAY_BE_HEADER.search, lines):
        line = "\t".join(map(decode, raw.split(b"\t")))
        separator = max(_SEPARATORS, key=line.count)
        labels = [label.strip(" \"'#") for label in line.split(separator)]
        if (
            len(labels) > 1
            and (titled or separator in ",;")
            and not any(re.search(r"(?<![\w@(./-])\d", label) for label in labels)
        ):
            header = Header(labels, separator, aliases)
            if header.names_metrics:
                return header
    return None
