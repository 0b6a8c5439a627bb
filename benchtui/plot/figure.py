"""Draws a plot: its heading, its axes and its cursor."""

import math
from collections.abc import Sequence

from benchtui.parsers.series import Floats
from benchtui.plot import buckets, ticks
from benchtui.plot.area import Area
from benchtui.plot.canvas import Canvas
from benchtui.plot.cursor import span_of
from benchtui.plot.heading import heading
from benchtui.plot.model import Curve, Picture, Plot, Span, View, Window
from benchtui.plot.scale import Scale, fit
from benchtui.plot.symbols import symbols
from benchtui.plot.trace import in_view

MIN_GUTTER = 6
"""Cells for the y labels, so that the axes of charts in a column mostly line up."""
MIN_COLUMNS = 6
GROWTH_STEPS = 60
"""The x axis grows in about this many jumps, so that a new point seldom moves the old ones."""


def draw(plot: Plot, view: View, width: int, height: int, *, ascii_only: bool = False) -> Picture:
    return Figure(plot, view, width, height, ascii_only=ascii_only).picture(None)


class Figure:
    """Making one reads every point in view. Its picture with a cursor then costs the same however many there are."""

    def __init__(self, plot: Plot, view: View, width: int, height: int, *, ascii_only: bool = False) -> None:
        self._plot, self._width, self._glyphs = plot, width, symbols(ascii_only)
        self._area: Area | None = None
        curves = [curve for curve in plot.curves if len(curve.y)]
        self._notes = [] if curves else [Span("no points", "label")]
        span = plot.span or span_of(curves)
        rows = height - 3  # less the heading, the x axis and its labels
        if span is None or not curves or rows < 1:
            return
        window = view.window or _rounded(span)
        scale, notes = _choose_scale(curves, window, view, rows)
        left = max([MIN_GUTTER, *map(len, scale.labels.values())]) + 1
        if width - left >= MIN_COLUMNS:
            self._area = area = Area(Canvas(width, rows + 2), self._glyphs, scale, window, left)
            self._draw_axes(area)
            self._notes = area.draw_curves(curves, view.smoothing) + notes

    def picture(self, cursor: float | None) -> Picture:
        top = heading(self._plot, cursor, self._notes, self._width, self._glyphs)
        if (area := self._area) is None:
            return Picture((top,))
        canvas = area.canvas.copy()
        if cursor is not None and (cell := area.cell(cursor)) is not None:
            for row in range(area.scale.rows):
                if canvas.is_blank(row, cell, cell + 1):
                    canvas.write(row, cell, self._glyphs.cursor, "cursor")
            canvas.write(area.scale.rows + 1, cell - 1, f" {self._glyphs.above} ", "cursor")
            _clear_cut_labels(canvas, area.scale.rows + 1, cell)
        return Picture((top, *canvas.rows()), area.left, area.columns, area.window)

    def _draw_axes(self, area: Area) -> None:
        plot, canvas, glyphs, rows = self._plot, area.canvas, self._glyphs, area.scale.rows
        for row in range(rows):
            label = area.scale.labels.get(rows - 1 - row, "")
            canvas.write(row, area.left - 1 - len(label), label, "label")
            canvas.write(row, area.left - 1, glyphs.y_tick if label else glyphs.y_axis, "axis")
        canvas.write(rows, area.left - 1, glyphs.corner + glyphs.x_axis * area.columns, "axis")
        for value, label in ticks.x_ticks(area.window, plot.axis, area.columns):
            if (cell := area.cell(value)) is not None:
                canvas.write(rows, cell, glyphs.x_tick, "axis")
                start = min(cell - len(label) // 2, canvas.width - len(label))
                if canvas.is_blank(rows + 1, start - 1, start + len(label)):
                    canvas.write(rows + 1, start, label, "label")
        if canvas.is_blank(rows + 1, 0, len(plot.x_label) + 1):
            canvas.write(rows + 1, 0, plot.x_label, "label")
        for kind, glyph in glyphs.marks.items():
            for cell in {area.cell(mark.x) for mark in plot.marks if mark.kind == kind}:
                if cell is not None:
                    canvas.write(rows, cell, glyph, kind)


def _clear_cut_labels(canvas: Canvas, row: int, cell: int) -> None:
    """What the cursor leaves of a label would read as another number."""
    for direction in (-1, 1):
        column = cell + 2 * direction
        while not canvas.is_blank(row, column, column + 1):
            canvas.write(row, column, " ", "text")
            column += direction


def _rounded(span: Window) -> Window:
    start, end = span
    if start == end:
        return (start - 1 if start else start), end + 1
    step = next(ticks.round_steps(max(1.0, (end - start) / GROWTH_STEPS)))
    near_zero = 0 <= start <= (end - start) / 10
    return (0.0 if near_zero else math.floor(start / step) * step), math.ceil(end / step) * step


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
