"""The bottom line: the keys that work now."""

from collections.abc import Sequence

from rich.text import Text
from textual import events

from benchtui.tui.keys import Key, active_keys
from benchtui.tui.look import Look
from benchtui.tui.painted import Painted
from benchtui.tui.text import spread


class KeyBar(Painted):
    """Shows the bindings marked `show`. The ways out stay at the right; of the rest, the last leave first."""

    BASE = "bar"
    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; }"

    _spans: Sequence[tuple[range, Key]] = ()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.repaint())

    def paint(self, look: Look, width: int, height: int) -> Sequence[Text]:
        keys = [key for key in active_keys(self.screen) if key.binding.show]
        gap = 3 if sum(_label(key, 3).cell_len for key in keys) < width else 2
        constant = [key for key in keys if key.node is self.app or "escape" in key.keys]
        right = Text.assemble(*(_label(key, gap) for key in constant))[: 1 - gap]
        self._spans = spans = []
        left = Text(" ")
        for key in keys:
            label = _label(key, gap)
            if key not in constant and left.cell_len + label.cell_len + right.cell_len <= width:
                spans.append((range(left.cell_len, left.cell_len + label.cell_len), key))
                left.append_text(label)
        x = width - right.cell_len
        for key in constant:
            spans.append((range(x, x := x + _label(key, gap).cell_len), key))
        return [spread(left, right, width)]

    async def on_click(self, event: events.Click) -> None:
        for span, key in self._spans:
            if event.x in span:
                await self.app.run_action(key.binding.action, key.node)
                return


def _label(key: Key, gap: int) -> Text:
    return Text.assemble(
        (key.binding.key_display or key.names[0], "key"), " ", (key.binding.description, "muted"), " " * gap
    )
