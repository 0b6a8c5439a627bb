"""What any widget may ask of the app."""

from dataclasses import dataclass

from textual.message import Message

from benchtui.parsers.lines import Place
from benchtui.runs.model import Run


@dataclass
class OpenRun(Message):
    """Open a run full screen, with its log at `place` if one is given."""

    run: Run
    place: Place | None = None


@dataclass
class Copy(Message):
    """Put text on the clipboard, and say so."""

    text: str
    what: str
