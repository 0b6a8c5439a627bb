"""Draws a plot: the heading, the axes and the curves."""

import math
from collections.abc import Sequence

import numpy as np

from benchtui import wording
from benchtui.parsers.series import Floats
from benchtui.plot import buckets, ticks
from benchtui.plot.canvas import Canvas
from benchtui.plot.cursor import span_of
from benchtui.plot.heading import heading, marker_of
from benchtui.plot.model import Curve, Picture, Plot, Span, View, Window
from benchtui.plot.scale import Scale, fit
from benchtui.plot.symbols import Symbols, symbols
from benchtui.plot.trace import DOTS_ACROSS, Trace, dot_column, in_view

MIN_GUTTER = 5
"""Cells for the y labels, so that the axes of charts in a column mostly line up."""
MIN_COLUMNS = 6
MARKER_SPACING = 24
SPARSE_CELLS = 5
"""A curve with a marker shows it at each point, if the points are this many cells apart."""
GROWTH_STEPS = 60
"""The x axis grows in about this many jumps, so that a new point seldom moves the old ones."""


def draw(plot: Plot, view: View, width: int, height: int, *, ascii_only: bool = False) -> Picture:
    glyphs = symbols(ascii_only)
    span = plot.span or span_of(plot.curves)
    curves = [curve for curve in plot.curves if len(curve.y)]
    if span is None or not curves:
        return Picture((heading(plot, None, [Span("no points", "label")], width, glyphs),))
    window = view.window or _rounded(span)
    rows = height - 3  # the heading, the x axis and its labels
    scale, notes = _choose_scale(curves, window, view, max(rows, 1))
    left = max([MIN_GUTTER, *map(len, scale.labels.values())]) + 1
    if rows < 1 or width - left < MIN_COLUMNS:
        return Picture((heading(plot, view.cursor, [], width, glyphs),))
    figure = _Figure(Canvas(width, rows + 2), glyphs, scale, window, left)
    figure.draw_axes(plot)
    figure.draw_cursor(view.cursor)
    figure.draw_curves(curves, view.smoothing)
    figure.draw_marks(plot)
    top = heading(plot, view.cursor, figure.notes + notes, width, glyphs)
    return Picture((top, *figure.canvas.rows()), left, width - left, window)


def _rounded(span: Window) -> Window:
    start, end = span
    if start == end:
        return (start - 1 if start else start), end + 1
    step = next(ticks.round_steps(max(1.0, (end - start) / GROWTH_STEPS)))
    return (0.0 if 0 <= start <= 2 * step else math.floor(start / step) * step), math.ceil(end / step) * step


def _choose_scale(curves: Sequence[Curve], window: Window, view: View, rows: int) -> tuple[Scale, list[Span]]:
    pieces = [_on_scale(curve, window, skip_wild=not (view.log or view.whole_range)) for curve in curves]
    for log in (True, False) if view.log else (False,):
        extents = [extent for values in pieces if (extent := buckets.extent(values, positive=log))]
        if extents:
            scale = fit(min(low for low, _ in extents), max(high for _, high in extents), rows, log=log)
            return scale, [Span("log" if log else "linear: none above 0", "label")] if view.log else []
    return Scale(rows, 1.0, 0.0, False, {}), []


def _on_scale(curve: Curve, window: Window, *, skip_wild: bool) -> Floats:
    shown = in_view(curve, window)
    values = curve.y[shown]
    if not len(values) and 0 < shown.start < len(curve.y):  # the line crosses the view between two points
        return curve.y[shown.start - 1 : shown.start + 1]
    return values[buckets.wild_start(values) :] if skip_wild and shown.start == 0 else values


class _Figure:
    def __init__(self, canvas: Canvas, glyphs: Symbols, scale: Scale, window: Window, left: int) -> None:
        self.canvas, self.glyphs, self.scale, self.window, self.left = canvas, glyphs, scale, window, left
        self.columns = canvas.width - left
        self.notes: list[Span] = []

    def _cell(self, x: float) -> int | None:
        if not self.window[0] <= x <= self.window[1]:
            return None
        dot = dot_column(np.array([x]), self.window, self.columns * DOTS_ACROSS)[0]
        return self.left + int(dot + 0.5) // DOTS_ACROSS

    def draw_axes(self, plot: Plot) -> None:
        canvas, glyphs, rows = self.canvas, self.glyphs, self.scale.rows
        for row in range(rows):
            label = self.scale.labels.get(rows - 1 - row, "")
            canvas.write(row, self.left - 1 - len(label), label, "label")
            canvas.write(row, self.left - 1, glyphs.y_tick if label else glyphs.y_axis, "axis")
        canvas.write(rows, self.left - 1, glyphs.corner + glyphs.x_axis * self.columns, "axis")
        for value, label in ticks.x_ticks(self.window, plot.axis, self.columns):
            if (cell := self._cell(value)) is not None:
                canvas.write(rows, cell, glyphs.x_tick, "axis")
                start = min(cell - len(label) // 2, canvas.width - len(label))
                if canvas.is_blank(rows + 1, start - 1, start + len(label)):
                    canvas.write(rows + 1, start, label, "label")
        if canvas.is_blank(rows + 1, 0, len(plot.x_label) + 1):
            canvas.write(rows + 1, 0, plot.x_label, "axis")

    def draw_cursor(self, x: float | None) -> None:
        if x is not None and (cell := self._cell(x)) is not None:
            for row in range(self.scale.rows):
                self.canvas.write(row, cell, self.glyphs.cursor, "cursor")
            self.canvas.write(self.scale.rows, cell, self.glyphs.above, "cursor")

    def draw_marks(self, plot: Plot) -> None:
        for kind, glyph in self.glyphs.marks.items():
            cells = {self._cell(mark.x) for mark in plot.marks if mark.kind == kind}
            for cell in cells:
                if cell is not None:
                    self.canvas.write(self.scale.rows, cell, glyph, kind)

    def draw_curves(self, curves: Sequence[Curve], smoothing: int) -> None:
        traces = [Trace.of(curve, self.window, self.columns * DOTS_ACROSS, log=self.scale.log) for curve in curves]
        pairs = list(zip(curves, traces, strict=True))
        for curve, trace in pairs:
            faint = smoothing and not self._is_sparse(trace)
            self.canvas.paint(self.left, trace.raw(self.scale), self.glyphs.dots, "faint" if faint else curve.ink)
        for curve, trace in pairs:
            if smoothing and not self._is_sparse(trace):
                self.canvas.paint(self.left, trace.smooth(self.scale, smoothing), self.glyphs.dots, curve.ink)
        for number, (curve, trace) in enumerate(pairs):
            self._stamp(curve, trace, smoothing, (number + 0.5) / len(pairs))
        self._flag_gaps(pairs)
        self._flag_off_scale(pairs)

    def _is_sparse(self, trace: Trace) -> bool:
        return int(trace.inside.sum()) <= self.columns // SPARSE_CELLS

    def _stamp(self, curve: Curve, trace: Trace, smoothing: int, phase: float) -> None:
        """Put the marker on each of a few points, or at intervals that differ in phase from curve to curve."""
        sparse = self._is_sparse(trace)
        heights = trace.middle(self.scale, 0 if sparse else smoothing)
        chosen = np.flatnonzero(trace.inside & (heights >= 0) & (heights < self.scale.rows))
        marker = marker_of(curve, self.glyphs) or (self.glyphs.point if len(chosen) == 1 else "")
        if not marker or not len(chosen):
            return
        if not sparse:
            count = max(1, int(np.ptp(trace.columns[chosen])) // (MARKER_SPACING * DOTS_ACROSS))
            chosen = chosen[((np.arange(count) + phase) / count * len(chosen)).astype(int)]
        for index in chosen:
            self._flag(self.scale.rows - 1 - int(heights[index]), trace.columns[index : index + 1], marker, curve.ink)

    def _flag(self, row: int, dot_columns: Floats, glyph: str, ink: str) -> None:
        for dot in dot_columns.astype(int).tolist():
            self.canvas.write(row, self.left + dot // DOTS_ACROSS, glyph, ink)

    def _flag_gaps(self, pairs: Sequence[tuple[Curve, Trace]]) -> None:
        """Cross the columns that hold a NaN or an inf, and point down at what a log scale cannot show."""
        counts = {"NaN": 0, "inf": 0, "not above 0": 0}
        for curve, trace in pairs:
            if not trace.figures.unusable[trace.inside].any():
                continue
            shown = in_view(curve, self.window)
            x, y = curve.x[shown], curve.y[shown]
            for name, chosen in zip(counts, (np.isnan(y), np.isinf(y), (y <= 0) & self.scale.log), strict=True):
                width = self.columns * DOTS_ACROSS
                dots = np.bincount((dot_column(x[chosen] * 1.0, self.window, width) + 0.5).astype(int))
                counts[name] += int(dots.sum())
                row, glyph, ink = self._gap_look(name)
                self._flag(row, np.flatnonzero(dots).astype(np.float64), glyph, ink)
        for name, count in counts.items():
            if count:
                _, glyph, ink = self._gap_look(name)
                self.notes.append(Span(f"{glyph} {count:,} {name}", ink))

    def _gap_look(self, name: str) -> tuple[int, str, str]:
        if name in ("NaN", "inf"):
            return 0, self.glyphs.gap, "failure"
        return self.scale.rows - 1, self.glyphs.below, "warning"

    def _flag_off_scale(self, pairs: Sequence[tuple[Curve, Trace]]) -> None:
        beyond: dict[str, list[float]] = {self.glyphs.above: [], self.glyphs.below: []}
        for curve, trace in pairs:
            low, high = trace.figures.low, trace.figures.high
            for glyph, row, values, off in (
                (self.glyphs.above, 0, high, self.scale.position(high) > self.scale.rows),
                (self.glyphs.below, self.scale.rows - 1, low, self.scale.position(low) < 0),
            ):
                self._flag(row, trace.columns[off & trace.inside], glyph, curve.ink)
                beyond[glyph] += values[off & trace.inside].tolist()
        for (glyph, found), furthest in zip(beyond.items(), (max, min), strict=True):
            if found:
                self.notes.append(Span(f"{glyph} from {wording.number(furthest(found))}", "label"))
