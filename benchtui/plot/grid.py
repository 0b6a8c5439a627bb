"""Shares a screen out among charts."""

import math

MIN_WIDTH, ROOMY_WIDTH = 38, 60
MIN_HEIGHT, ROOMY_HEIGHT = 10, 13
BEST_SHAPE = 4.0  # width to height in cells, which are twice as tall as they are wide


def arrange(count: int, width: int, height: int) -> tuple[list[range], int]:
    """Return the charts in each row, and how many rows show at once. Spare room goes to the first charts."""
    most_columns = max(1, min(2, width // MIN_WIDTH), width // ROOMY_WIDTH)
    most_rows = max(1, min(2, height // MIN_HEIGHT), height // ROOMY_HEIGHT)
    fitting = [columns for columns in range(1, most_columns + 1) if columns * most_rows >= count]

    def misshape(columns: int) -> float:
        return abs(math.log(max(1, width) / columns / (max(1, height) / max(1, -(-count // columns))) / BEST_SHAPE))

    columns = min(fitting, key=misshape, default=most_columns)
    first = (count % columns or columns) if fitting else min(2, columns)
    starts = [0, *range(first, count, columns)]
    rows = [range(start, stop) for start, stop in zip(starts, [*starts[1:], count], strict=True)]
    return rows, min(len(rows), most_rows)


def share(total: int, parts: int) -> list[range]:
    """Cut a length into parts that differ by one at most, the longer first."""
    edges = [-(-total * part // parts) for part in range(parts + 1)]
    return [range(edges[part], edges[part + 1]) for part in range(parts)]
