"""Small reads: the last lines of a file, or one line."""

import os

from benchtui.parsers.text import decode

TAIL_BYTES = 1 << 16
LINE_BYTES = 1 << 12


def last_lines(path: str, count: int) -> list[str]:
    """Return up to `count` clean lines that are not blank, a bar as it was last drawn. One small read."""
    try:
        with open(path, "rb") as file:
            start = file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES))
            lines = file.read(TAIL_BYTES).split(b"\n")
    except OSError:
        return []
    if start and any(lines[1:]):
        del lines[0]  # begun before the read
    found: list[str] = []
    for line in reversed(lines):
        if len(found) >= count:
            break
        redraws = (decode(redraw).rstrip() for redraw in reversed(line.split(b"\r")))
        if text := next(filter(None, redraws), ""):
            found.append(text)
    return found[::-1]


def line_at(path: str, offset: int) -> str:
    """Return the clean text from an offset to the end of its line or redraw."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return decode(file.readline(LINE_BYTES).lstrip(b"\r").partition(b"\r")[0]).strip()
    except OSError:
        return ""
