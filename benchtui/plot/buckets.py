"""Reduces many points to a few buckets, keeping each one's extremes so that no spike is lost."""

from typing import NamedTuple

import numpy as np

from benchtui.parsers.series import Floats, Ints

MIN_POINTS_FOR_WILD = 6
WILD_SHARE = 0.01
"""The share of a series, at its start, that may be left off the scale."""
WILD_SPANS = 3.0
"""A first point is wild when it lies this many times the range of the rest beyond that range."""


class Buckets(NamedTuple):
    """Figures of the usable values in each bucket; NaN where it has none."""

    low: Floats
    high: Floats
    mean: Floats
    unusable: Ints  # how many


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


def wild_start(values: Floats) -> int:
    """Return how many of the first points would flatten all the others, as a compile step's time does."""
    if len(values) < MIN_POINTS_FOR_WILD:
        return 0
    head = max(1 if len(values) < 2 * MIN_POINTS_FOR_WILD else 2, int(len(values) * WILD_SHARE))
    low, high = extent(values[head:]) or (0.0, 0.0)
    if low == high:
        return 0
    reach = WILD_SPANS * (high - low)
    first = values[:head]
    wild = np.isfinite(first) & ((first > high + reach) | (first < low - reach))
    # A spike that follows an ordinary first point is an event, and stays on the scale.
    return int(np.flatnonzero(wild)[-1]) + 1 if wild[0] else 0
