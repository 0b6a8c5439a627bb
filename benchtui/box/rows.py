"""Runs with no log: Slurm jobs that have written none yet, and GPU jobs whose output cannot be read."""

from collections.abc import Iterable
from dataclasses import replace

from benchtui.box.jobs import VERDICTS
from benchtui.box.model import Job
from benchtui.box.presence import Presence
from benchtui.box.remarks import on_job, on_unlogged
from benchtui.parsers.facts import Facts
from benchtui.runs.model import Run
from benchtui.triage.diagnose import diagnose


def job_row(job: Job, name: str, files: Iterable[str], first_seen: float, now: float) -> Run:
    run = Run(f"slurm:{job.id}", name, tuple(files), updated=first_seen, job=job, remarks=(on_job(job, now),))
    if job.is_queued:
        return replace(run, status="queued")
    if job.is_running:
        waiting = "Its output has not appeared yet." if job.outputs else "It prints to a terminal, and to no file."
        return replace(run, status="running", alive=True, remarks=(*run.remarks, waiting))
    missing = f"It left no {job.outputs[0]}. Slurm makes no folder for a job's output: check that it exists."
    failure = diagnose([Facts(job.outputs[0])], VERDICTS[job.state])
    return replace(run, status="failed", failure=failure, remarks=(*run.remarks, missing))


def unlogged_row(key: str, name: str, presence: Presence, pids: set[int]) -> Run:
    assert presence.process is not None
    memory = sum(client.memory_bytes or 0 for gpu in presence.gpus for client in gpu.clients if client.pid in pids)
    return Run(
        key,
        name,
        (),
        status="running",
        alive=True,
        updated=presence.process.started,
        settings=presence.flags,
        process=presence.process,
        remarks=on_unlogged(presence.process.command, memory),
    )
