"""Whether a run is going, and when it will end: the part of it that depends on the clock and the machine."""

from collections.abc import Sequence
from dataclasses import replace

from benchtui.box.presence import Presence
from benchtui.box.remarks import remarks_on, time_limit_alert
from benchtui.box.rhythm import IDLE_S, SUSPENDED_S, WITHOUT_RHYTHM_S, Rhythm, rhythm_of
from benchtui.parsers.bench.model import LLAMA_BENCH
from benchtui.runs.model import Run, Status
from benchtui.runs.pace import seconds_left
from benchtui.sources.view import View
from benchtui.triage.model import Failure

_SUSPENDED_GAPS = 2
_LAST_LINES_S = 5.0
"""For a job's last lines to reach us over a shared file system."""
_FINAL_SAVE_S = 300.0
"""For a process that has done its last step to save and exit. Some never exit."""


def judge(run: Run, views: Sequence[View], presence: Presence, now: float, before: Run | None = None) -> Run:
    """Return the run with its status. `views` are its last attempt's, and `before` is its last judgement."""
    rhythm = rhythm_of(run, views, presence, now)
    written = _is_written(run, views, presence, now)
    alive = now - run.updated < rhythm.lifetime_s if written is None else written
    stalled = alive and _has_stalled(run, presence, rhythm, before)
    status = _status(run, presence, alive, stalled)
    failure = None if status == "queued" else run.failure
    settled = failure is None or failure.confirmed or not alive or stalled or _is_lasting(failure, rhythm, written)
    if written is None and status != "running" and status != "stalled":
        alive = alive and failure is not None and (not settled or failure.trains_on)
    grace_s = _FINAL_SAVE_S if presence.process else _LAST_LINES_S
    beats = max((view.beats for view in views), key=len, default=())
    run = replace(
        run,
        status=status,
        alive=alive,
        settled=settled,
        winding_up=status == "finished" and alive and now - run.updated < grace_s,
        failure=failure,
        eta_s=seconds_left(run, beats) if status == "running" else None,
        process=presence.process if alive else None,
        job=presence.job,
        settings={**presence.flags, **run.settings} if presence.flags else run.settings,
    )
    late = time_limit_alert(run, presence.job)
    remarks = remarks_on(run, presence, rhythm, now, is_guess=written is None)
    return replace(run, remarks=remarks, warnings=(*run.warnings, late) if late else run.warnings) if remarks else run


def _is_written(run: Run, views: Sequence[View], presence: Presence, now: float) -> bool | None:
    """Return None where no writer can be seen."""
    pipes = [view.open_pipe for view in views if view.open_pipe is not None]
    if pipes:
        return any(pipes)
    if presence.writer == "alive":
        return True
    if presence.job and presence.job.state == "COMPLETED" and not _says_finished(run) and run.total_steps:
        return now < (presence.job.ends or 0) + _LAST_LINES_S
    if presence.job:
        # Slurm's word can be half a minute old, and a process that we saw end is newer.
        return presence.job.is_running and presence.writer != "gone"
    return False if presence.writer == "gone" or (run.bisect and run.bisect.interrupted) else None


def _status(run: Run, presence: Presence, alive: bool, stalled: bool) -> Status:
    if presence.job and presence.job.is_queued and not alive:
        return "queued"
    if run.failure:
        return "failed"
    if _says_finished(run) or (not alive and _ended_well(run, presence)):
        return "finished"
    if not alive:
        return "stopped"
    return "stalled" if stalled else "running"


def _says_finished(run: Run) -> bool:
    if run.bisect:
        return run.bisect.finished
    return run.bench.finished if run.kind == "benchmark" else run.training.finished


def _ended_well(run: Run, presence: Presence) -> bool:
    """A batch script can exit with 0 after its job was killed, so Slurm is not believed over a count of steps."""
    completed = presence.job is not None and presence.job.state == "COMPLETED"
    return run.training.at_last_print or (completed and (not run.total_steps or (run.step or 0) >= run.total_steps))


def _has_stalled(run: Run, presence: Presence, rhythm: Rhythm, before: Run | None) -> bool:
    if run.bisect or run.loading is not None:  # a bisect is silent for a whole trial
        return False
    if presence.process and presence.process.state == "suspended":
        return rhythm.silent_s > max(SUSPENDED_S, min(IDLE_S, _SUSPENDED_GAPS * (rhythm.usual_s or 0)))
    if presence.job and presence.job.state in ("SUSPENDED", "STOPPED"):
        return rhythm.silent_s > SUSPENDED_S
    if run.kind == "benchmark":  # one test may take hours, but not of doing nothing
        return run.producer == LLAMA_BENCH and presence.idle and rhythm.silent_s > WITHOUT_RHYTHM_S
    # Only a step ends a stall: a hung process may well use some CPU now and then.
    still = before is not None and before.status == "stalled" and before.step == run.step
    return rhythm.silent_s > rhythm.patience(replace(presence, idle=True) if still else presence)


def _is_lasting(failure: Failure, rhythm: Rhythm, written: bool | None) -> bool:
    """Say whether the silence after an error has outlasted the rhythm."""
    if failure.uncaught and written is None:  # most likely it has exited, where we cannot see
        return rhythm.silent_s > max(_LAST_LINES_S, rhythm.allowed_s or IDLE_S)
    return rhythm.silent_s > rhythm.lifetime_s
