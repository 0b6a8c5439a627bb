"""A run's pace: by its log where that tells, or else by when its steps were seen to arrive."""

from collections.abc import Sequence

import numpy as np

from benchtui.parsers.series import Series
from benchtui.runs.model import Run
from benchtui.sources.view import Beat

_FEWEST_BEATS, _RECENT_BEATS = 3, 50
_SHORTEST_SPAN_S = 1.0


def seconds_left(run: Run, beats: Sequence[Beat]) -> float | None:
    training = run.training
    if run.step is not None and run.total_steps and run.kind == "training":
        step_seconds = training.step_seconds or _watched_step_seconds(beats)
        return None if step_seconds is None else max(0, run.total_steps - run.step) * step_seconds
    trail = training.trail
    if trail is None or trail.epochs is None or training.epoch is None or not training.epochs or len(trail) < 2:
        return None
    gaps = np.diff([beat.time for beat in beats[-_RECENT_BEATS:]])
    print_seconds = training.print_seconds or (float(np.median(gaps)) if len(gaps) > 1 else None)
    epochs_a_print = (trail.epochs[-1] - trail.epochs[0]) / (len(trail) - 1)
    if print_seconds is None or not epochs_a_print > 0:
        return None
    return float(max(0, training.epochs - training.epoch) / epochs_a_print * print_seconds)


def _watched_step_seconds(beats: Sequence[Beat]) -> float | None:
    recent = _rising(beats)[-_RECENT_BEATS:]
    if len(recent) < _FEWEST_BEATS or recent[-1].time - recent[0].time < _SHORTEST_SPAN_S:
        return None
    return (recent[-1].time - recent[0].time) / ((recent[-1].step or 0) - (recent[0].step or 0))


def watched_speed(run: Run, beats: Sequence[Beat]) -> Series | None:
    """Return steps a second, for a log that prints neither a speed nor a time."""
    rising, trail = _rising(beats), run.training.trail
    if trail is None or _watched_step_seconds(beats) is None:
        return None
    times, steps = np.array([beat.time for beat in rising]), np.array([beat.step for beat in rising], np.int64)
    # Each speed is taken over a second or more, since arrivals are uneven.
    earlier = np.searchsorted(times, times - _SHORTEST_SPAN_S, side="right") - 1
    later = np.flatnonzero(earlier >= 0)
    if not len(later):
        return None
    speeds = (steps[later] - steps[earlier[later]]) / (times[later] - times[earlier[later]])
    tail = max(0, len(trail) - 100_000)
    prints = (tail + np.searchsorted(np.nan_to_num(trail.values[tail:]), steps[later])).clip(max=len(trail) - 1)
    return Series("steps_per_s", speeds, steps[later], trail.lines[prints], trail.offsets[prints], trail.files)


def _rising(beats: Sequence[Beat]) -> list[Beat]:
    """Return the beats since the step or the clock last went back."""
    rising: list[Beat] = []
    for beat in beats:
        if beat.step is None:
            continue
        if rising and (beat.step < (rising[-1].step or 0) or beat.time < rising[-1].time):
            rising = []
        if not rising or beat.step != rising[-1].step:
            rising.append(beat)
    return rising
