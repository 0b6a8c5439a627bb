"""Decodes the same numbers from many lines at once. Each value equals float() of its text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchtui.parsers.console.block import Block
from benchtui.parsers.series import Floats, Ints

# A double holds every whole number of 15 digits and every power of ten up to 22, so one product or quotient is exact.
_EXACT_DIGITS = 15
_EXACT_POWER = 22
_POWERS = np.array([float(10**power) for power in range(_EXACT_POWER + 1)])
_LAST_BYTES = np.array([0x0F0F0F0F0F0F0F0F >> 8 * (8 - size) << 8 * (8 - size) for size in range(9)], np.uint64)
_MINUS = ord("-")
_FEW_LINES = 12  # below this, float() beats numpy's fixed costs
_FIRST_NUMBER = re.compile(rb"-?(?:\d+\.?\d*|\.\d+)")
_GROUP_MARK = re.compile(rb"(?<=\d)\D+")
_SYNTAX = re.compile(r"(\d+(?:[,_]\d+)*)?(?:\.(\d*))?(?:[eE][-+]?(\d+))?", re.ASCII)


class Digits(NamedTuple):
    """How one number is made of its line's runs of digits, which are counted from 0."""

    first: int = 0
    last: int = 0
    whole: int = 0  # runs before the point: more than one where thousands are grouped
    fraction: bool = False
    exponent: bool = False
    signed: bool = False
    constant: float | None = None  # NaN or inf, which have no digits

    @classmethod
    def of(cls, text: str, runs: Sequence[int], signed: bool, decimal_comma: bool) -> "Digits":
        parts = _SYNTAX.fullmatch(text.replace(",", ".") if decimal_comma else text)
        if not runs or parts is None:
            return cls(constant=float("inf" if "inf" in text.lower() else "nan"))
        whole = len(re.split("[,_]", parts[1])) if parts[1] else 0
        return cls(runs[0], runs[-1], whole, bool(parts[2]), bool(parts[3]), signed)


class Decoder:
    """Decodes one shape's numbers."""

    def __init__(self, numbers: Sequence[Digits]) -> None:
        self._numbers = numbers
        plain = [place for place, number in enumerate(numbers) if number.whole == 1]
        # Fractions come first and exponents last among them, so that each step works on one slice.
        self._plain = sorted(plain, key=lambda place: (not numbers[place].fraction, place))
        self._odd = [place for place, number in enumerate(numbers) if number.whole != 1]
        ordered = [numbers[place] for place in self._plain]
        self._firsts = np.array([number.first for number in ordered], np.int64)[:, None]
        self._fractions = sum(number.fraction for number in ordered)
        self._signed = np.array([number.signed for number in ordered], bool)[:, None]
        self._exponents = [row for row, number in enumerate(ordered) if number.exponent]
        self._lasts = np.array([ordered[row].last for row in self._exponents], np.int64)[:, None]

    def decode(self, block: Block, segments: Ints) -> Floats:
        """Return a row for each number, and a column for each segment."""
        bases = np.searchsorted(block.digit_runs[0], block.starts[segments])
        values = np.empty((len(self._numbers), len(segments)))
        few = len(segments) < _FEW_LINES
        for place in range(len(self._numbers)) if few else self._odd:
            values[place] = _one_by_one(block, self._numbers[place], bases)
        if self._plain and not few:
            values[self._plain], inexact = self._in_bulk(block, bases)
            for row in np.flatnonzero(inexact.any(axis=1)):
                place, rest = self._plain[row], np.flatnonzero(inexact[row])
                values[place, rest] = _one_by_one(block, self._numbers[place], bases[rest])
        return values

    def _in_bulk(self, block: Block, bases: Ints) -> tuple[Floats, "np.typing.NDArray[np.bool_]"]:
        runs = self._firsts + bases
        values, starts, digits = _whole_numbers(block, runs)
        count = self._fractions
        fractions, _, places = _whole_numbers(block, runs[:count] + 1)
        digits[:count] += places
        inexact = digits > _EXACT_DIGITS
        scales = _POWERS.take(places, mode="clip")
        values[:count] *= scales
        values[:count] += fractions
        if rows := self._exponents:
            exponents, exponent_starts, _ = _whole_numbers(block, self._lasts + bases)
            exponents[block.bytes[exponent_starts - 1] == _MINUS] *= -1
            for exponent, row in zip(exponents, rows, strict=True):
                if row < count:
                    exponent -= places[row]
                    scales[row] = 1.0
            inexact[rows] |= np.abs(exponents) > _EXACT_POWER
            powers = _POWERS.take(np.abs(exponents).astype(np.int64), mode="clip")
            values[rows] = np.where(exponents < 0, values[rows] / powers, values[rows] * powers)
        values[:count] /= scales
        negative = (block.bytes.take(starts - 1) == _MINUS) & self._signed
        if negative.any():
            values *= 1.0 - 2.0 * negative
        return values, inexact


def _whole_numbers(block: Block, runs: Ints) -> tuple[Floats, Ints, Ints]:
    """Return the value, start and length of runs of digits. Only the last 16 digits of a run are read."""
    starts, ends = block.digit_runs[0].take(runs), block.digit_runs[1].take(runs)
    lengths = ends - starts
    values = _eight_digits(block, ends, lengths)
    long = lengths > 8
    if long.any():
        values[long] += _eight_digits(block, ends[long] - 8, lengths[long] - 8) * 1e8
    return values, starts, lengths


def _eight_digits(block: Block, ends: Ints, lengths: Ints) -> Floats:
    """Load the eight bytes before each end as one word, and add up its digits in pairs, fours and eights."""
    words = np.ndarray((len(block.raw) - 7,), "<u8", block.raw, strides=(1,))[ends - 8]
    words &= _LAST_BYTES.take(lengths, mode="clip")
    for factor, shift, keep in ((2561, 8, 0x00FF00FF00FF00FF), (6553601, 16, 0x0000FFFF0000FFFF)):
        words *= np.uint64(factor)
        words >>= np.uint64(shift)
        words &= np.uint64(keep)
    words *= np.uint64(42949672960001)
    words >>= np.uint64(32)
    return words.view(np.int64).astype(np.float64)


def _one_by_one(block: Block, number: Digits, bases: Ints) -> list[float]:
    if number.constant is not None:
        return [number.constant] * len(bases)
    raw = block.raw
    starts = block.digit_runs[0][bases + number.first] - (number.whole == 0)
    if number.signed:
        starts -= block.bytes[starts - 1] == _MINUS
    texts = [
        raw[start:end]
        for start, end in zip(starts.tolist(), block.digit_runs[1][bases + number.last].tolist(), strict=True)
    ]
    if number.whole > 1 and not (number.fraction or number.exponent):
        return [float(_GROUP_MARK.sub(b"", text)) for text in texts]
    try:
        return list(map(float, texts))
    except ValueError:
        return [_lenient(text.replace(b",", b"" if number.whole > 1 else b".")) for text in texts]


def _lenient(text: bytes) -> float:
    try:
        return float(text)
    except ValueError:  # a space or a dash stands within it, which its shape does not show
        first = _FIRST_NUMBER.match(text)
        return float(first[0]) if first else float("nan")
