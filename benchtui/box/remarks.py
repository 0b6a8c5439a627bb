"""Sentences on a run's status. They count in minutes, so that they seldom change."""

from collections.abc import Iterator

from benchtui import wording
from benchtui.box.jobs import ENDED
from benchtui.box.model import Gpu, Job, Process
from benchtui.box.phrases import gib, gpu_names
from benchtui.box.presence import Presence
from benchtui.box.rhythm import Rhythm
from benchtui.runs.model import Run
from benchtui.triage.model import Alert

UNBUFFER = "start it with `python -u`, or PYTHONUNBUFFERED=1"
_EMPTY_FOR_S = 10.0
_DOUBT_AFTER_S = 60.0
_ETA_MARGIN = 1.02


def remarks_on(run: Run, presence: Presence, rhythm: Rhythm, now: float, *, is_guess: bool) -> tuple[str, ...]:
    """`is_guess` says that no writer can be seen, so that the status comes from the rhythm alone."""
    said: list[str] = []
    if run.status == "stalled":
        said += _on_stall(run, presence, rhythm)
    elif run.status == "stopped" and presence.writer == "gone" and not presence.job:
        said.append("Its process has gone, and the log ends with neither a finish nor an error.")
        if presence.buffers:
            said.append(f"Python may have held back its last lines; next time, {UNBUFFER}.")
    elif run.status == "failed" and run.settled and run.alive and presence.process:
        said.append(f"Process {presence.process.pid} is still there, and holds {_held(presence.gpus)}.")
    elif run.status == "running" and _is_held_back(run, presence, rhythm):
        said.append(f"Its output is buffered, so steps arrive late; to see each at once, {UNBUFFER}.")
    elif run.status == "running" and is_guess and rhythm.silent_s > max(_DOUBT_AFTER_S, 2 * (rhythm.usual_s or 0)):
        limit = _minutes(rhythm.lifetime_s)
        said.append(f"It may have ended: no process here has its log open. After {limit} of quiet, it is stopped.")
    if presence.job and (run.alive or run.status != "finished"):
        said.append(on_job(presence.job, now))
    return tuple(said)


def _is_held_back(run: Run, presence: Presence, rhythm: Rhythm) -> bool:
    if presence.buffers and not any(facts.size for facts in run.facts):
        return rhythm.silent_s > _EMPTY_FOR_S
    return rhythm.in_blocks and presence.buffers is not False


def _on_stall(run: Run, presence: Presence, rhythm: Rhythm) -> Iterator[str]:
    usual = f"; one usually comes every {wording.duration(max(1, rhythm.usual_s))}" if rhythm.usual_s else ""
    process = presence.process
    if rhythm.silent_s >= 60 or not process:
        yield f"No {'new step' if run.kind == 'training' else 'output'} for {_minutes(rhythm.silent_s)}{usual}."
    if process:
        yield f"Process {process.pid} {_doing(process)}{_gpus_doing(presence.gpus)}."
    if process and process.state == "suspended":
        yield "Next: resume it with `fg` in its shell, or send it SIGCONT."
    elif process and presence.is_python:
        yield f"Next: `py-spy dump --pid {presence.worker}` shows where it is stuck."
    elif run.kind == "training" and not (presence.job and presence.job.state == "SUSPENDED"):
        yield "Next: `py-spy dump --pid PID`, on the machine where it runs, shows where it is stuck."


def _doing(process: Process) -> str:
    if process.state == "running":
        return "is alive" if process.cpu_percent is None else f"is using {process.cpu_percent:.0f}% CPU"
    return {"suspended": "is suspended", "sleeping": "is asleep"}.get(process.state, "is waiting for a disk or mount")


def _gpus_doing(gpus: tuple[Gpu, ...]) -> str:
    loads = {gpu.index: gpu.load_percent for gpu in gpus if gpu.load_percent is not None}
    idle, busy = ([index for index, load in loads.items() if (load >= 50) == side] for side in (False, True))
    if idle and busy:  # in a collective, the others spin while they wait
        return f"; {_gpu_list(busy)} busy and {_gpu_list(idle)} not, so suspect the rank on the latter"
    if busy:
        return f"; {_gpu_list(busy)} busy, as in a collective that waits for another rank"
    return f"; {_gpu_list(idle)} at {max(loads.values()):.0f}%" if idle else ""


def _gpu_list(indices: list[int]) -> str:
    return f"{gpu_names(indices)} {'is' if len(indices) == 1 else 'are'}"


def _held(gpus: tuple[Gpu, ...]) -> str:
    return gpu_names([gpu.index for gpu in gpus]) if gpus else "the machine"


def on_job(job: Job, now: float) -> str:
    left_s, subject = job.seconds_left(now), f"Slurm job {job.id}"
    if job.is_queued:
        again, reason = " again" * bool(job.restarts), f" ({job.reason})" * bool(job.reason)
        start = f"; it may start in {_minutes(job.started - now)}" if job.started and job.started > now else ""
        return (
            f"{subject} is queued{again}{reason}"
            + (f", with a limit of {_minutes(left_s)}" if left_s else "")
            + f"{start}."
        )
    where = f" on {job.nodes}" * bool(job.nodes)
    if job.is_running:
        return f"{subject} is {job.state.lower()}{where}" + (
            "." if left_s is None else f", with {_minutes(left_s)} left."
        )
    return f"{subject} has left the queue." if job.state == ENDED else f"{subject} ended{where} as {job.state}."


def on_unlogged(command: str, memory_bytes: int) -> tuple[str, ...]:
    held = f"{gib(memory_bytes)} GiB of a GPU" if memory_bytes else "a GPU"
    return (
        f"It holds {held}, and its output goes to no file or tmux pane that benchtui can read.",
        f"To follow it next time: {command} 2>&1 | tee run.log",
    )


def time_limit_alert(run: Run, job: Job | None) -> Alert | None:
    """Both times are counted from the log's last change."""
    left_s = job.seconds_left(run.updated) if job and job.state == "RUNNING" else None
    if left_s is None or run.eta_s is None or run.eta_s <= left_s * _ETA_MARGIN:
        return None
    reach = ""
    if run.step is not None and run.total_steps:
        step = run.step + (run.total_steps - run.step) * left_s / run.eta_s
        reach = f", near step {int(float(f'{step:.3g}')):,}"
    what = f"It needs {_minutes(run.eta_s)} more, but its time limit comes in {_minutes(left_s)}{reach}"
    return Alert("time-limit", f"{what}: save a checkpoint before then, or ask for more time", run.step)


def _minutes(seconds: float) -> str:
    return "under a minute" if seconds < 60 else wording.duration(seconds // 60 * 60)
