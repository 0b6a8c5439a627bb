"""A block of whole lines, taken apart with numpy."""

from collections import defaultdict
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from benchtui.parsers.lines import Line
from benchtui.parsers.series import Ints
from benchtui.parsers.text import decode

SEPARATORS = b"\n\r\0"
PADDING = 16
"""Spaces put before a block, so that the words that end at its first digits can be loaded."""

_ONE_SEPARATOR = bytes.maketrans(SEPARATORS, b"\n\n\n")
_BAR_GLYPHS = bytes([0xE2, 0x94, 0x96, 0x80, 0x81, *range(0x88, 0x90)])
_NOT_SHAPE = b"123456789 +-\b" + _BAR_GLYPHS


def shape_of_keyword(keyword: str) -> bytes:
    """Return what a keyword looks like within a lower-case shape."""
    return keyword.encode().translate(None, b"0" + _NOT_SHAPE)


class Block:
    """Its segments are the stretches between line ends, carriage returns and NULs.

    A segment's shape is its text with one 0 for each run of digits, and without signs, spaces and bar glyphs.
    """

    def __init__(self, data: bytes, offset: int, line: int) -> None:
        self.raw = b" " * PADDING + data
        self.bytes: NDArray[np.uint8] = np.frombuffer(self.raw, np.uint8)
        self._offset = offset - PADDING
        self._is_digit = (self.bytes - np.uint8(48)) < 10

        controls = np.flatnonzero(self.bytes <= 13)
        found = self.bytes[controls]
        self.ends: Ints = controls[(found == 10) | (found == 13) | (found == 0)]
        self.starts: Ints = np.concatenate(([PADDING], self.ends[:-1] + 1))
        ends_line = self.bytes[self.ends] == 10
        self.lines: Ints = np.cumsum(ends_line) - ends_line + line
        self.next_line = int(self.lines[-1] + ends_line[-1])

        every_shape = self._marked().translate(_ONE_SEPARATOR, _NOT_SHAPE).split(b"\n")
        numbers: dict[bytes, int] = defaultdict(count().__next__)
        self.shape_numbers: Ints = np.fromiter(map(numbers.__getitem__, every_shape), np.int64, len(self.ends))
        self.shapes = list(numbers)

    def _marked(self) -> bytes:
        """Make the first digit of each run 0, and every other digit odd."""
        digit = self._is_digit.view(np.uint8)
        first = (self._is_digit[1:] > self._is_digit[:-1]).view(np.uint8)
        return ((self.bytes | digit)[1:] & ~(first * np.uint8(15))).tobytes()

    @cached_property
    def digit_runs(self) -> tuple[Ints, Ints]:
        """The start and the end of every run of digits."""
        edges = np.flatnonzero(self._is_digit[1:] != self._is_digit[:-1]) + 1
        return edges[0::2].copy(), edges[1::2].copy()

    @cached_property
    def first_segments(self) -> list[int]:
        """Where each shape first occurs. Shapes are numbered in that order."""
        highest = np.maximum.accumulate(self.shape_numbers)
        firsts: list[int] = np.searchsorted(highest, np.arange(len(self.shapes))).tolist()
        return firsts

    def offsets(self, segments: Ints) -> Ints:
        return self.starts[segments] + self._offset

    def segment(self, index: int) -> bytes:
        return self.raw[self.starts[index] : self.ends[index]]

    def line(self, index: int) -> Line:
        return Line(int(self.lines[index]), int(self.starts[index]) + self._offset, decode(self.segment(index)))
