"""Reduces many points to a few buckets, keeping each one's extremes so that no spike is lost."""

from typing import NamedTuple

import numpy as np

from benchtui.parsers.series import Floats, Ints

MIN_POINTS_FOR_WILD = 6
POINTS_PER_WILD_POINT = 100
WILD_SPANS = 3.0
"""A first point is wild when it lies this many times the range of the rest beyond that range."""


class Buckets(NamedTuple):
    """Figures of the usable values in each bucket; NaN where it has none."""

    low: Floats
    high: Floats
    mean: Floats
    unusable: Ints  # how many


class SplitExtent(NamedTuple):
    wild: int  # how many of the first points
    tame: tuple[float, float] | None  # the extent without them
    whole: tuple[float, float] | None


def reduce(values: Floats, starts: Ints, *, positive: bool = False) -> Buckets:
    """Cut at `starts`, which rise strictly from 0. Usable values are finite and, if asked, above zero."""
    sizes = np.diff(starts, append=len(values))
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    unusable = np.zeros(len(starts), np.int64)
    if not (np.isfinite(low).all() and np.isfinite(high).all()) or (positive and low.min() <= 0):
        usable = np.isfinite(values) & (values > 0) if positive else np.isfinite(values)
        unusable = sizes - np.add.reduceat(usable, starts, dtype=np.int64)
        masked = np.where(usable, values, np.nan)
        low, high = np.fmin.reduceat(masked, starts), np.fmax.reduceat(masked, starts)
        values = np.where(usable, values, 0.0)
    with np.errstate(all="ignore"):
        mean = np.add.reduceat(values, starts) / (sizes - unusable)
    return Buckets(low, high, np.where(np.isfinite(mean), mean, low / 2 + high / 2), unusable)


def extent(values: Floats, *, positive: bool = False) -> tuple[float, float] | None:
    """Return the least and the greatest usable value."""
    if not len(values):
        return None
    low, high = values.min(), values.max()
    if np.isfinite(low) and np.isfinite(high) and not (positive and low <= 0):
        return float(low), float(high)
    return extent(values[np.isfinite(values) & (values > 0) if positive else np.isfinite(values)])


def split_extent(values: Floats, *, is_start: bool = True) -> SplitExtent:
    """Find the first points that would flatten all the others, as the time of a step that compiles does."""
    head = max(len(values) // POINTS_PER_WILD_POINT, min(2, len(values) // MIN_POINTS_FOR_WILD)) if is_start else 0
    first, rest = values[:head], extent(values[head:])
    whole = extent(np.append(first, rest or ()))
    if not head or rest is None or rest[0] == rest[1]:
        return SplitExtent(0, whole, whole)
    reach = WILD_SPANS * (rest[1] - rest[0])
    is_wild = np.isfinite(first) & ((first > rest[1] + reach) | (first < rest[0] - reach))
    # A spike that follows an ordinary first point is an event, and stays on the scale.
    wild = int(np.flatnonzero(is_wild)[-1]) + 1 if is_wild[0] else 0
    return SplitExtent(wild, extent(np.append(first[wild:], rest)), whole)
