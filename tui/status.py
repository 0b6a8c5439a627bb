"""How a run's status is drawn. Each has a shape of its own, so colour is never all that tells them apart."""

from collections.abc import Mapping
from typing import NamedTuple

from rich.text import Text

from benchtui.fields import status_word
from benchtui.runs.model import Run, Status
from benchtui.tui.text import plain


class Badge(NamedTuple):
    glyph: str
    role: str
    word_role: str


# In order of urgency, which is how they sort.
BADGES: Mapping[Status, Badge] = {
    "running": Badge("●", "good", "good"),
    "stalled": Badge("◌", "warn", "warn"),
    "queued": Badge("○", "accent", "muted"),
    "failed": Badge("✗", "bad", "bad"),
    "stopped": Badge("□", "muted", "muted"),
    "finished": Badge("✓", "good", "muted"),
}
WARNING = "▲"
NOTICE = "!"


def badge(run: Run) -> Badge:
    return BADGES[run.status]


def status_text(run: Run) -> Text:
    glyph, role, word_role = badge(run)
    return Text.assemble((glyph, role), " ", plain(status_word(run), word_role))
