"""Fits text into cells."""

import os
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from benchtui.parsers.text import clean


def plain(text: str, roles: str = "") -> Text:
    """Return text from a log or a file name, safe to draw."""
    return Text(clean(text), roles)


def fit(text: Text, width: int, right: bool = False) -> Text:
    """Return a copy that is exactly this wide, ending in an ellipsis if it was cut."""
    gap = width - text.cell_len
    if gap >= 0:
        return Text.assemble(" " * gap, text) if right else Text.assemble(text, " " * gap)
    if width <= 0:
        return Text()
    cut = text.copy()
    cut.truncate(width, overflow="ellipsis", pad=True)
    return cut


def shorten(text: str, width: int) -> str:
    """Take out the middle, since names and paths differ most at their ends."""
    if cell_len(text) <= width:
        return text
    if width <= 0:
        return ""
    head = (width - 1) // 2
    tail = set_cell_size(text[::-1], width - 1 - head)[::-1]
    return f"{set_cell_size(text, head)}…{tail}"


def spread(left: Text, right: Text, width: int) -> Text:
    """Return a line with text at each end; the left one gives way."""
    return Text.assemble(fit(left, width - right.cell_len), right)


def rule(title: Text, width: int, note: Text | None = None) -> Text:
    """Return a pane's top line: ─ title ───── note ─."""
    end = Text.assemble(" ", note, (" ─", "faint")) if note and note.cell_len <= width // 2 else Text()
    room = width - end.cell_len - 4
    start = Text.assemble(("─ ", "faint"), fit(title, min(room, title.cell_len)), " ") if title else Text()
    return Text.assemble(start, ("─" * (width - start.cell_len - end.cell_len), "faint"), end)


def short_path(path: str, roots: Sequence[str]) -> str:
    """Return a path from the folder that the header names, if there is only one."""
    return home_relative(path.removeprefix(os.path.join(roots[0], "")) if len(roots) == 1 else path)


def home_relative(path: str) -> str:
    home = os.path.expanduser("~")
    return clean("~" + path[len(home) :] if f"{path}/".startswith(f"{home}/") else path)


def cut_lines(lines: list[Text], most: int, width: int) -> list[Text]:
    """Keep the first lines, and show that there were more."""
    if len(lines) <= most:
        return lines
    if most <= 0:
        return []
    last = lines[most - 1].copy()
    last.rstrip()
    last.append(" …")
    return [*lines[: most - 1], fit(last, width)]
