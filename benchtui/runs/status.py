"""Whether a run is going, and when it will end: the part of it that depends on the clock."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from benchtui.runs.model import Run, Status
from benchtui.runs.pace import seconds_left
from benchtui.sources.view import Beat, View

QUIET_WITHOUT_RHYTHM_S = 600.0
_QUIET_AT_LEAST_S = 60.0
_QUIET_BEATS = 10
_STDOUT_BUFFER = 8192


def judge(run: Run, views: Sequence[View], now: float) -> Run:
    """Return the run with its status. `views` are its last attempt's."""
    beats = max((view.beats for view in views), key=len)
    pipes = [view.open_pipe for view in views if view.open_pipe is not None]
    going = any(pipes) if pipes else now - run.updated < _patience(run, views, beats)
    status: Status = "running" if going else "stopped"
    if run.failure:
        status = "failed"
        going = going and (
            not run.failure.confirmed or (run.failure.cause == "non-finite" and not run.training.finished)
        )
    elif _finished(run) or (not going and run.training.at_last_print):
        status, going = "finished", False
    settled = run.failure is None or run.failure.confirmed or not going
    eta_s = seconds_left(run, beats) if status == "running" else None
    return replace(run, status=status, alive=going, settled=settled, eta_s=eta_s)


def _finished(run: Run) -> bool:
    if run.bisect:
        return run.bisect.finished
    return run.bench.finished if run.kind == "benchmark" else run.training.finished


def _patience(run: Run, views: Sequence[View], beats: Sequence[Beat]) -> float:
    """How long a silence is in step with the run's own rhythm."""
    if run.kind != "training":
        return QUIET_WITHOUT_RHYTHM_S
    gaps = [later.time - earlier.time for earlier, later in zip(beats, beats[1:], strict=False)]
    rhythm = median(gaps) if len(gaps) >= 3 else None
    trail = run.training.trail
    if rhythm is None and run.training.print_seconds and trail is not None:
        prints_in_buffer = _STDOUT_BUFFER * len(trail) / max(1, *(view.facts.size for view in views))
        rhythm = run.training.print_seconds * max(1, prints_in_buffer / 5)
    return (
        QUIET_WITHOUT_RHYTHM_S
        if rhythm is None
        else max(_QUIET_AT_LEAST_S, _QUIET_BEATS * rhythm, 2 * max(gaps, default=0))
    )
