"""Redraws any line in ASCII, cell for cell, so that no widget can upset a terminal without Unicode."""

import unicodedata

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

_LOOK_ALIKES = {
    "*": "●★◆•■",
    "o": "◌◇°",
    "x": "✗×✕",
    "+": "✓✔±",
    "!": "⚠",
    "^": "▲↑▴",
    "v": "▼↓▾",
    ">": "›▶▸→»≥❯",
    "<": "‹◀◂←«≤",
    "~": "…≈⋯",
    "-": "□─╌┄–—−·▔╴╶╸╺",
    "|": "│┃┆┊╎▏▎▍▌▐▕⋮",
    "#": "▋▊▉█▓",
    ".": "○░▒",
    "=": "═━",
    "u": "µ",
    "R": "↻",
    "'": "‘’",
    '"': "“”",
}
_RAMP = dict(zip("▁▂▃▄▅▆▇", "_..--^^", strict=True))


class _Table(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = _nearest(chr(code))
        return self[code]


def _nearest(character: str) -> str:
    if character.isascii():
        return character
    if "─" <= character <= "╿":  # corners and joints
        return "+"
    if "⠀" <= character <= "⣿":
        return " " if character == "⠀" else "*"
    width = cell_len(character)
    letter = unicodedata.normalize("NFKD", character)[0]
    return letter if width == 1 and letter.isascii() and letter.isprintable() else "?" * width


_TABLE = _Table(str.maketrans(_RAMP | {fancy: plain for plain, group in _LOOK_ALIKES.items() for fancy in group}))


def to_ascii(text: str) -> str:
    if text.isascii():
        return text
    width = cell_len(text)  # joined emoji are narrower than their parts
    return text.translate(_TABLE)[:width].ljust(width)


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]
