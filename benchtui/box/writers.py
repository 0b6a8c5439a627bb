"""Watches the processes that write one run, and remembers them when they have gone."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from benchtui.box.commands import (
    buffer_bytes,
    buffers_output,
    command_text,
    is_python,
    output_folders,
    program_name,
    settings_of,
)
from benchtui.box.gpus import BUSY_PERCENT, Gpus
from benchtui.box.model import Process
from benchtui.box.presence import Presence
from benchtui.box.probes import Crew, Probe
from benchtui.box.processes import Proc, Table, Usage, main_of
from benchtui.box.procfs import Launch, ProcFs
from benchtui.box.scanner import Scanner
from benchtui.box.steady import steady
from benchtui.parsers.text import clean
from benchtui.sources.view import View

GRACE_S = 0.7
"""Between a writer's exit and the verdict: for its last lines to be read, and for a loop to start its next command."""
IDLE_AFTER_S = 30.0
_LEAVING_S = 10.0
"""The longest wait for those lines."""
_BUSY_CPU_PERCENT = 5.0
_ONCE_S = 1e9  # the period of a probe that is asked once
_REMOTE = re.compile(r"srun|ssh|pdsh|docker|podman|kubectl|mpirun|mpiexec|ray")


class _Exit(NamedTuple):
    at: float  # when it was noticed, by the monotonic clock
    file_times: Probe[dict[str, float]]


class Watch:
    def __init__(self, crew: Crew, procfs: ProcFs, scanner: Scanner, gpus: Gpus) -> None:
        self.family: list[Proc] = []
        self.main: Proc | None = None
        self.program = ""
        self.output_folders: list[str] = []
        self._crew, self._procfs, self._scanner, self._gpus = crew, procfs, scanner, gpus
        self._feeders: list[Proc] = []
        self._launch: Probe[Launch] | None = None
        self._read_launch: Launch | None = None
        self._known = Presence()  # what its command line said
        self._command = ""
        self._process: Process | None = None
        self._busy_at = -IDLE_AFTER_S
        self._exit: _Exit | None = None
        self._last_change: float | None = None  # of its files, once the writers had gone

    @property
    def started(self) -> float:
        return self.main.started if self.main else 0.0

    @property
    def is_leaving(self) -> bool:
        """Say whether its writers have only just gone."""
        return self._exit is not None and self._last_change is None and time.monotonic() < self._exit.at + _LEAVING_S

    def presence(self, table: Table, writers: Sequence[Proc], views: Sequence[View]) -> Presence:
        if writers:
            self._feeders, self._exit, self._last_change = table.feeders(writers), None, None
            return replace(self._described(table, self._feeders), writer="alive")
        # A logger that opens its file for each line was caught at it.
        remaining = [proc for each in self._feeders if (proc := table.find(each.identity))]
        if any(self.main and proc.pid == self.main.pid for proc in remaining):
            return self._described(table, remaining)
        self.family = []
        if self._last_change is None and not self._is_read_to_its_end(views):
            return replace(self._known, writer="alive", process=self._process)
        updated = max(view.modified for view in views)
        self._last_change = self._last_change or updated
        return replace(self._known, writer="unseen" if updated > self._last_change else "gone")

    def _is_read_to_its_end(self, views: Sequence[View]) -> bool:
        """The last lines of a job that has exited may hold its finish, or its error."""
        if self._exit is None:
            paths = [view.path for view in views if view.open_pipe is None]
            self._exit = _Exit(time.monotonic(), Probe(self._crew, partial(_times_of, paths), _ONCE_S))
        times = self._exit.file_times.ask()
        read = times is not None and all(view.modified >= times.get(view.path, 0) for view in views)
        return self._scanner.scanned >= self._exit.at + GRACE_S and (read or not self.is_leaving)

    def _described(self, table: Table, feeders: list[Proc]) -> Presence:
        self.family = table.family(feeders)
        main = main_of(feeders)
        self._learn_command(main)
        usage = {proc.pid: each for proc in self.family if (each := self._scanner.usage.get(proc.pid))}
        gpus = self._gpus.used_by({proc.pid for proc in self.family})
        process = self._process = self._figures(main, usage, tuple(gpu.index for gpu in gpus))
        rates = [each.cpu_percent for each in usage.values() if each.cpu_percent is not None]
        # With no GPU of its own in sight, any may be working for it: through Ray, or from a container.
        on_gpu = any(
            gpu.load_percent is None or gpu.load_percent >= BUSY_PERCENT for gpu in gpus or self._gpus.readings
        )
        if on_gpu or sum(rates) >= _BUSY_CPU_PERCENT or process.state == "waiting for I/O":
            self._busy_at = time.monotonic()
        # The work of a remote job is not done by the process that prints it.
        remote = main.is_relay or bool(_REMOTE.fullmatch(main.name))
        idle = bool(rates) and not remote and time.monotonic() - self._busy_at >= IDLE_AFTER_S
        workers = [proc for proc in self.family if proc.pid in self._gpus.computing_pids]
        return replace(self._known, process=process, idle=idle, gpus=gpus, worker=main_of(workers or [main]).pid)

    def _learn_command(self, main: Proc) -> None:
        if (
            self._launch is None
            or self.main is None
            or (main.identity, main.name) != (self.main.identity, self.main.name)
        ):
            self._launch = Probe(self._crew, partial(self._procfs.launch, main.pid), _ONCE_S)
            self._command = self.program = clean(main.name)
            self._process = None
        self.main = main
        launch = self._launch.ask()
        if launch and launch is not self._read_launch and launch.arguments[0]:
            self._read_launch, self._command, self.program = launch, command_text(launch), program_name(launch)
            if not main.is_helper:
                on_terminal = main.files.stdout.startswith("/dev/pts/")
                buffers = None if not is_python(launch) else buffers_output(launch) and not on_terminal
                self._known = Presence(
                    is_python=is_python(launch),
                    buffers=buffers,
                    buffer_bytes=buffer_bytes(launch),
                    flags=settings_of(launch),
                )
                self.output_folders = output_folders(launch)

    def _figures(self, main: Proc, usage: dict[int, Usage], gpus: tuple[int, ...]) -> Process:
        shown = self._process or Process(main.pid, "", main.started)
        rates = [each.cpu_percent for each in usage.values() if each.cpu_percent is not None]
        cpu = steady(shown.cpu_percent, float(round(sum(rates))) if rates else None, 10, 0.15)
        memory = steady(shown.memory_bytes, sum(each.memory_bytes for each in usage.values()) or None, 8 << 20, 0.05)
        process = Process(main.pid, self._command, main.started, "running", len(self.family), cpu, memory, gpus)
        if any(proc.suspended for proc in self.family):
            return replace(process, state="suspended")
        if cpu is None or cpu >= _BUSY_CPU_PERCENT:
            return process
        return replace(
            process, state="waiting for I/O" if any(each.state == "D" for each in usage.values()) else "sleeping"
        )


def _times_of(paths: Sequence[str]) -> dict[str, float]:
    return {path: os.stat(path).st_mtime for path in paths if os.path.exists(path)}
