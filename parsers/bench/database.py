"""The SQLite database that people pipe `llama-bench -o sql` into."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from benchtui.parsers.bench.records import Record

if TYPE_CHECKING:
    import sqlite3

MAGIC = b"SQLite format 3\0"
_JOURNAL_MODE = slice(18, 20)


def read_database(data: bytes) -> list[Record]:
    """Return the rows of every table of llama-bench results. It works on a copy, so the file is never locked."""
    if b"avg_ts" not in data:
        return []
    import sqlite3

    image = bytearray(data)
    image[_JOURNAL_MODE] = b"\1\1"  # a copy has no write-ahead log beside it
    records: list[Record] = []
    with ExitStack() as stack:
        try:
            records.extend(_rows(_open(bytes(image), stack)))
        except (sqlite3.Error, UnicodeDecodeError, MemoryError):
            return records  # caught in the middle of a write, or damaged
    return records


def _open(image: bytes, stack: ExitStack) -> "sqlite3.Connection":
    import sqlite3

    if hasattr(sqlite3.Connection, "deserialize"):
        database = stack.enter_context(closing(sqlite3.connect(":memory:")))
        database.deserialize(image)
        return database
    import tempfile  # Python 3.10 can open a database only from a file

    copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="benchtui-"))  # noqa: SIM115
    copy.write(image)
    copy.flush()
    return stack.enter_context(closing(sqlite3.connect(copy.name)))


def _rows(database: "sqlite3.Connection") -> Iterator[Record]:
    database.text_factory = lambda raw: raw.decode("utf-8", "replace")
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE 'CREATE TABLE%avg_ts%'"
    for (table,) in database.execute(query).fetchall():
        cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
        names = [column[0] for column in cursor.description]
        for row in cursor:
            yield dict(zip(names, row, strict=True))
