"""One plot on the screen."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.text import Text
from textual.strip import Strip

from benchtui.plot.figure import draw
from benchtui.plot.model import Plot, Row, View
from benchtui.tui.look import Look
from benchtui.tui.painted import Painted

_ROLES = {
    "title": "strong",
    "axis": "faint",
    "label": "muted",
    "cursor": "text",
    "checkpoint": "good",
    "restart": "accent",
    "warning": "bold warn",
    "failure": "bold bad",
}


def row_strip(look: Look, row: Row, width: int) -> Strip:
    under = look.get_style(f"text on {look.palette.background}")
    segments = [Segment(text, under + look.get_style(_ROLES.get(ink, ink))) for text, ink in row if text]
    return Strip(segments).adjust_cell_length(width, under)


class Chart(Painted):
    """Sends the terminal only the cells whose dots changed. It needs at least 4 lines to show more than a heading."""

    DEFAULT_CSS = "Chart { width: 1fr; height: 1fr; }"

    plot: Plot | None = None
    view = View()

    def show(self, plot: Plot | None, view: View | None = None) -> None:
        self.plot, self.view = plot, view or self.view
        self.repaint()

    def paint(self, look: Look, width: int, height: int) -> Sequence[Text | Strip]:
        if self.plot is None:
            return []
        picture = draw(self.plot, self.view, width, height, ascii_only=look.ascii)
        return [row_strip(look, row, width) for row in picture.rows]
