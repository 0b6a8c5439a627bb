"""Finds whole records in lines of CSV, SQL and JSON, where stderr may be mixed in and the end may be missing."""

import csv
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from benchtui.parsers.bench.records import Record, find_records
from benchtui.parsers.bench.table import Header
from benchtui.parsers.lines import Place

_INSERT = re.compile(r"INSERT INTO \w+ ?\(([\w, ]+)\) ?VALUES ?\('(.*)'\);")
_SQL_COMMA = re.compile(r"', ?'")
_MEMBER = re.compile(r'\s*"(\w+)": ?(.*?),?\s*')
_OBJECT_START = re.compile(r'\{\s*"')
_MAX_BAD_STARTS = 4  # each try may read to the end of a long line
_MAX_MEMBERS = 500
_DECODER = json.JSONDecoder(strict=False)


def csv_header(text: str) -> Header | None:
    names = tuple(name.strip('" ') for name in text.split(","))
    return names if "avg_ts" in names and "n_gen" in names else None


def csv_record(text: str, header: Header) -> Record | None:
    if text.count('"') % 2 or text.endswith(","):  # cut
        return None
    try:
        cells = next(csv.reader([text.strip()]))
    except csv.Error:
        return None
    return dict(zip(header, cells, strict=True)) if len(cells) == len(header) else None


def sql_record(text: str) -> Record | None:
    found = _INSERT.search(text)
    if not found:
        return None
    names, values = found[1].replace(" ", "").split(","), _SQL_COMMA.split(found[2])
    return dict(zip(names, values, strict=True)) if len(names) == len(values) else None


def json_records(text: str) -> Iterator[Record]:
    """Yield the records of the whole objects on one line."""
    at = bad_starts = 0
    while bad_starts < _MAX_BAD_STARTS and (start := _OBJECT_START.search(text, at)):
        try:
            document, at = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at, bad_starts = start.end(), bad_starts + 1
        else:
            yield from find_records(document)


class OpenObject(NamedTuple):
    """An indented JSON object, of which each line holds one member."""

    members: tuple[tuple[str, object], ...] = ()
    place: Place | None = None  # of its speed

    def add(self, text: str, place: Place) -> "OpenObject":
        found = _MEMBER.fullmatch(text)
        if not found or len(self.members) >= _MAX_MEMBERS:
            return self
        try:
            value = _DECODER.decode(found[2])
        except (ValueError, RecursionError):
            value = found[2].strip('"')  # old builds leave the backslashes of a Windows path as they are
        return OpenObject((*self.members, (found[1], value)), place if found[1] == "avg_ts" else self.place)
