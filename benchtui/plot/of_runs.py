"""The plots of a run's metrics."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from benchtui.parsers.series import Floats, Ints, Series
from benchtui.plot.cursor import index_at, span_of
from benchtui.plot.model import Curve, Mark, MarkKind, Plot
from benchtui.runs.model import Run

_EARLY = ("grad_norm", "lr", "step_time_s", "mfu", "memory_gib")
_VALIDATION = re.compile(r"(?:val|valid|validation|eval|test)[_/ .-](.+)", re.I)


def all_series(run: Run) -> Mapping[str, Series]:
    """Return every metric, with loss and throughput first. A throughput may be derived, and so in no log."""
    known = {**({run.throughput.name: run.throughput} if run.throughput else {}), **run.series}
    first = ["loss", "val_loss", *([run.throughput.name] if run.throughput else []), *_EARLY]
    return {name: known[name] for name in dict.fromkeys([*first, *known]) if name in known}


def chart_groups(run: Run) -> dict[str, list[Series]]:
    """Return the series of each chart by its title: a validation metric is drawn with its training twin."""
    series = all_series(run)
    groups = {name: [one] for name, one in series.items()}
    for name, one in series.items():
        if found := _VALIDATION.fullmatch(name):
            twins = (twin for twin in (found[1], f"train_{found[1]}", f"train/{found[1]}") if twin in groups)
            twin = next(twins, None)
            if twin and (one.steps is None) == (series[twin].steps is None) and one.steps is not None:
                groups[twin] += groups.pop(name)
    return groups


def has_times(run: Run) -> bool:
    return _start_time(run) is not None


def _start_time(run: Run) -> float | None:
    firsts = [one.times[0] for one in run.series.values() if one.times is not None and one.times[-1] > one.times[0]]
    return float(min(firsts)) if firsts else None


def x_of(run: Run, series: Series, *, by_time: bool = False) -> tuple[str, Ints | Floats]:
    """Return the name and the values of the best x that a series has: time if asked, steps, or a count of prints."""
    if by_time and series.times is not None and (start := _start_time(run)) is not None:
        return "time", np.maximum.accumulate(np.nan_to_num(series.times - start))  # a clock can be set back
    if series.steps is not None:
        return "step", series.steps
    return "print", np.arange(1, len(series) + 1)


def run_plot(run: Run, title: str, *, by_time: bool = False) -> Plot:
    """Return the chart of one metric, with its validation twin and the run's events."""
    series = all_series(run)
    group = chart_groups(run).get(title) or ([series[title]] if title in series else [])
    if not group:
        return Plot(title)
    by_time = by_time and all(one.times is not None for one in group)
    axes = [x_of(run, one, by_time=by_time) for one in group]
    curves = tuple(
        Curve(one.name, x, one.values, number, "" if number == 0 else "●" if number == 1 else one.name[0])
        for number, (one, (_, x)) in enumerate(zip(group, axes, strict=True))
    )
    label = axes[0][0]
    if label == "print":
        return Plot(title, curves, x_label=label)
    marks = tuple(Mark(step, kind) for step, kind in _events(run) if step is not None)
    if label == "time":
        marks = tuple(_in_time(marks, group[0], curves[0]))
        return Plot(title, curves, marks, "seconds", label, span_of(curves))
    span = span_of(Curve("", one.steps, one.values) for one in series.values() if one.steps is not None)
    assert span is not None
    end = max([span[1], *(mark.x for mark in marks if mark.kind == "failure")])
    return Plot(title, curves, marks, "whole", label, (span[0], end))


def _events(run: Run) -> Iterator[tuple[int | None, MarkKind]]:
    for event in run.training.events:
        if event.kind != "finish":
            yield event.step, "checkpoint" if event.kind == "checkpoint" else "restart"
    for alert in run.warnings:
        yield alert.step, "warning"
    if run.failure:
        yield run.failure.step, "failure"


def _in_time(marks: tuple[Mark, ...], series: Series, curve: Curve) -> Iterator[Mark]:
    if series.steps is not None:
        by_step = Curve("", series.steps, series.values)
        for mark in marks:
            yield mark._replace(x=float(curve.x[index_at(by_step, mark.x) or 0]))
