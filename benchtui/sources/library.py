"""All the sources of a scope, read either on request or continuously in the background."""

import os
import stat
import threading
import time
from collections.abc import Callable
from functools import partial

from benchtui.errors import InputError
from benchtui.parsers.options import ReadOptions
from benchtui.sources.mounts import LOCAL, Mounts
from benchtui.sources.pipe import Pipe
from benchtui.sources.scope import STDIN, Scope
from benchtui.sources.view import View
from benchtui.sources.volume import Volume
from benchtui.sources.waker import Waker

TURN_S = 0.5
"""The stat loop's period."""
HUNG_S = 15.0
PIPE_NAME = "stdin"
_SHORTEST_REST_S = 0.01  # so that a fast writer's lines are read in batches


class Library:
    def __init__(self, scope: Scope, options: ReadOptions, keep_text: bool = False) -> None:
        self._new_volume = partial(Volume, scope, options, keep_text, self.add_folder)
        self._mounts = Mounts()
        self._volumes: dict[str, Volume] = {}
        self._wakes: dict[str, threading.Event] = {}
        self._last_seen: dict[str, float] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._on_change: Callable[[], None] | None = None
        self._closed = False
        self._waker = Waker(self._hint)
        self.pipes: list[Pipe] = []
        kinds = {path: _kind_of(path) for path in scope.paths}
        self.roots = tuple(PIPE_NAME if path == STDIN else os.path.abspath(path) for path in kinds)
        for root, (path, kind) in zip(self.roots, kinds.items(), strict=True):
            if kind == "folder":
                self.add_folder(root, root)
            elif kind == "file":
                self.add_file(root)
            else:
                self._add_pipe(root, path)

    def add_folder(self, path: str, root: str, modified: float = 0.0) -> None:
        name = self._volume_name(path)
        self._volumes[name].add_folder(path, root, modified)
        self._wakes[name].set()

    def add_file(self, path: str, pipe: Pipe | None = None) -> None:
        name = self._volume_name(path)
        self._volumes[name].add_file(path, pipe)
        self._wakes[name].set()

    def _add_pipe(self, name: str, path: str) -> None:
        duplicate = os.dup(0) if path == STDIN else None
        pipe = Pipe(name, lambda: os.open(path, os.O_RDONLY) if duplicate is None else duplicate)
        self.pipes.append(pipe)
        self.add_file(name, pipe)
        pipe.on_data = partial(self._hint, name)

    def _hint(self, path: str) -> None:
        name = self._mounts.volume_of(path)
        if self._on_change and name in self._volumes:
            self._volumes[name].hint(path)
            self._wakes[name].set()

    def _volume_name(self, path: str) -> str:
        name = self._mounts.volume_of(path)
        with self._lock:
            if name not in self._volumes:
                self._wakes[name] = threading.Event()
                self._volumes = {**self._volumes, name: self._new_volume()}
                if self._on_change:
                    self._start_thread(name)
        return name

    @property
    def views(self) -> dict[str, View]:
        found: dict[str, View] = {}
        for volume in self._volumes.values():
            found.update(volume.views.copy())
        return found

    @property
    def problems(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, volume in self._volumes.items():
            found.update(volume.problems.copy())
            if self._is_hung(name):
                found[name] = "the file system does not answer; its runs are as last seen"
        return found

    @property
    def busy(self) -> bool:
        return any(volume.busy and not self._is_hung(name) for name, volume in self._volumes.items())

    def _is_hung(self, name: str) -> bool:
        return name != LOCAL and time.monotonic() - self._last_seen.get(name, float("inf")) > HUNG_S

    def read(self, on_progress: Callable[[int], None] | None = None) -> None:
        """Look at everything, and read it to its end. `on_progress` is told how many bytes wait."""
        for volume in self._volumes.values():
            volume.take_turn(everything=True)
        while True:
            for volume in self._volumes.values():
                volume.work(live=False)
            if not self.busy:
                return
            if on_progress:
                on_progress(sum(volume.unread_bytes for volume in self._volumes.values()))

    def start(self, on_change: Callable[[], None]) -> None:
        with self._lock:
            self._on_change = on_change
            for name in self._volumes:
                self._start_thread(name)

    def close(self) -> None:
        self._closed = True
        for wake in list(self._wakes.values()):
            wake.set()
        self._waker.close()
        deadline = time.monotonic() + 0.5  # a thread that is stuck on a mount is left behind
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        for volume in self._volumes.values():
            volume.close()

    def _start_thread(self, name: str) -> None:
        self._threads.append(threading.Thread(target=self._follow, args=(name,), name="follower", daemon=True))
        self._threads[-1].start()

    def _follow(self, name: str) -> None:
        assert self._on_change is not None
        volume, wake = self._volumes[name], self._wakes[name]
        next_turn, told = 0.0, None
        while not self._closed:
            wake.clear()
            now = self._last_seen[name] = time.monotonic()
            turn = now >= next_turn
            if turn:
                next_turn = now + TURN_S
                volume.take_turn()
            volume.work(live=True)
            if (state := (volume.version, len(volume.problems), volume.busy)) != told:
                told = state
                self._on_change()
            if name == LOCAL and turn and not volume.folders.busy:
                self._waker.watch([*map(os.path.dirname, volume.files.hot), *volume.folders.rota.hot])
            if not volume.busy:
                time.sleep(_SHORTEST_REST_S)
                wake.wait(min(next_turn, volume.next_view_due or next_turn) - time.monotonic())


def _kind_of(path: str) -> str:
    if path == STDIN:
        return "pipe"
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISFIFO(mode):
            return "pipe"
        if not stat.S_ISDIR(mode) and not stat.S_ISREG(mode):
            raise InputError(f"{path}: not a file, a folder or a pipe")
        os.close(os.open(path, os.O_RDONLY))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return "folder" if stat.S_ISDIR(mode) else "file"
