"""How long a run has been silent, and how long a silence is in step with its own rhythm."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from benchtui.box.presence import STDOUT_BUFFER, Presence
from benchtui.runs.model import Run
from benchtui.sources.view import Beat, View

WITHOUT_RHYTHM_S = 600.0
"""A file with no visible writer and no rhythm counts as being written for this long."""
USUAL_GAPS = 10
IDLE_S = 60.0
"""The least patience with a process that does nothing."""
UNSEEN_S = 120.0
"""With a writer that cannot be seen."""
BUSY_S = 600.0
"""With one that works, or may: an evaluation that prints nothing looks like a hang that spins."""
PAUSE_S = 1800.0
"""With one whose last line announces an evaluation or a save."""
METRICS_FILE_S = 300.0
"""Writers of metrics files flush on a timer; TensorBoard's is two minutes."""
SUSPENDED_S = 3.0
_LEAST_GAPS = 3
_SMALLEST_BLOCK = 4096
_NOTICEABLE_DELAY_S = 5.0
_PAUSE = re.compile(
    r"(?i)\b(?:eval(?:uat\w+)?|validat\w+|val|testing|predict\w+|generating|sampling|saving|checkpointing|writing"
    r"|uploading|loading|compiling)\b(?![/=]|:? *(?:loss|acc))"
)
_BAR = re.compile(r"\d%\||\d/\d+ \[|━━")


class Rhythm(NamedTuple):
    silent_s: float  # since its last step
    usual_s: float | None = None  # from one step's arrival to the next
    allowed_s: float | None = None  # by the rhythm alone
    in_blocks: bool = False  # its steps were seen to arrive many at a time
    pausing: bool = False  # its last line says that it is doing something else

    def patience(self, presence: Presence) -> float:
        """Return the silence after which a writer that lives has stalled."""
        if self.allowed_s is None:
            return math.inf
        return max(self.allowed_s, PAUSE_S if self.pausing else IDLE_S if presence.idle else BUSY_S)

    @property
    def lifetime_s(self) -> float:
        """How long after a file's last change a writer that cannot be seen is taken to be there."""
        if self.allowed_s is None:
            return WITHOUT_RHYTHM_S
        return max(self.allowed_s, PAUSE_S if self.pausing else UNSEEN_S)


def rhythm_of(run: Run, views: Sequence[View], presence: Presence, now: float) -> Rhythm:
    stepping = [view for view in views if view.beats and view.facts.training.trail is not None]
    if run.kind != "training" or not stepping:
        return Rhythm(now - run.updated)
    last_step = max(view.beats[-1].time for view in stepping)
    if presence.started is not None and presence.started > last_step + 1:
        return Rhythm(now - max(run.updated, presence.started))  # the steps are an earlier process's
    view = max(stepping, key=lambda view: (view.facts.format == "console", len(view.beats)))
    line = presence.ending.last_line if presence.ending else ""
    pausing = bool(_PAUSE.search(line))
    # A bar that moves without a step is an evaluation's. Warnings that go on are no sign of life.
    silent_s = now - (run.updated if _BAR.search(line) else last_step)
    usual_s, allowed_s = _watched(view.beats) or _worked_out(run, view, presence)
    if allowed_s is not None and view.facts.format != "console":
        allowed_s = max(allowed_s, METRICS_FILE_S)
    return Rhythm(silent_s, usual_s, allowed_s, _arrives_in_blocks(view), pausing)


def _gaps(beats: Sequence[Beat]) -> list[float]:
    return [later.time - earlier.time for earlier, later in pairwise(beats) if later.time >= earlier.time]


def _watched(beats: Sequence[Beat]) -> tuple[float, float] | None:
    """What was seen has any buffering in it already."""
    gaps = _gaps(beats)
    if len(gaps) < _LEAST_GAPS:
        return None
    return median(gaps), max(USUAL_GAPS * median(gaps), 2 * max(gaps))


def _worked_out(run: Run, view: View, presence: Presence) -> tuple[float | None, float | None]:
    """Go by the log's own clock, or else by how long its process has taken to get this far."""
    prints = len(view.facts.training.trail or ())
    usual_s = run.training.print_seconds
    if not usual_s and presence.started is not None and prints:
        usual_s = max(0.0, view.modified - presence.started) / prints
    if usual_s is None:
        return None, None
    prints_in_block = _block_bytes(view, presence) * prints / max(1, view.facts.size)
    return usual_s, max(usual_s * max(USUAL_GAPS, 2 * prints_in_block), 2 * max(_gaps(view.beats), default=0))


def _block_bytes(view: View, presence: Presence) -> int:
    """A file smaller than a buffer was not written by filling it."""
    if presence.buffers is False or view.facts.size < _SMALLEST_BLOCK:
        return 0
    block = max(presence.buffer_bytes, presence.ending.block_bytes if presence.ending else 0)
    return block if view.facts.size >= block - STDOUT_BUFFER else STDOUT_BUFFER


def _arrives_in_blocks(view: View) -> bool:
    beats, trail = view.beats[-_LEAST_GAPS:], view.facts.training.trail
    if trail is None or len(beats) < 2 or view.facts.format != "console":
        return False
    steps = [beat.step for beat in beats if beat.step is not None]
    span = float(trail.values[-1] - trail.values[0])
    if len(steps) < len(beats) or not span > 0 or min(_gaps(beats), default=0) < _NOTICEABLE_DELAY_S:
        return False
    least = min(later - earlier for earlier, later in pairwise(steps))
    many_prints = least * len(trail) / span > USUAL_GAPS
    return many_prints and least * float(trail.offsets[-1] - trail.offsets[0]) / span >= _SMALLEST_BLOCK * 0.8
