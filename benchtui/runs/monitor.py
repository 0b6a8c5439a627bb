"""The core's front door: snapshots of the runs in a scope, once or as they change."""

import threading
import time
from collections.abc import Callable, Iterable
from types import TracebackType

from benchtui.config import Config
from benchtui.runs.catalogue import Catalogue
from benchtui.runs.model import Notice, Run, Snapshot
from benchtui.runs.status import judge
from benchtui.sources.library import Library
from benchtui.sources.pipe import Pipe
from benchtui.sources.scope import Scope

_JUDGING_PERIOD_S = 1.0
_SHORTEST_GAP_S = 0.05
_PUBLISHING_SHARE = 0.2
"""Of the time, at most, goes to making snapshots."""
_DEFAULTS = Config()


class Monitor:
    def __init__(self, scope: Scope, config: Config = _DEFAULTS, *, keep_text: bool = False) -> None:
        """Raises InputError for a path that cannot be read. With `keep_text`, archives are unpacked for viewing."""
        self.config = config
        self._scope = scope
        self._library = Library(scope, config.read_options, keep_text)
        self._catalogue = Catalogue(scope, config)
        self._runs: dict[str, Run] = {}
        self._open: set[str] = set()  # the keys of runs whose status may change with time alone
        self._snapshot = Snapshot(roots=self._library.roots, searching=True)
        self._changed = threading.Event()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()

    @property
    def pipes(self) -> list[Pipe]:
        return self._library.pipes

    def read(self, on_progress: Callable[[int], None] | None = None) -> Snapshot:
        """Look at everything again, and read it to its end."""
        self._library.read(on_progress)
        return self._take_snapshot(searching=False, hurry=False)

    def start(self, on_snapshot: Callable[[Snapshot], None]) -> None:
        """Follow in the background. `on_snapshot` is called from another thread, whenever something has changed."""
        self._library.start(self._changed.set)
        self._thread = threading.Thread(target=self._publish, args=(on_snapshot,), name="publisher", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._changed.set()
        if self._thread:
            self._thread.join(1)
        self._library.close()

    def _publish(self, on_snapshot: Callable[[Snapshot], None]) -> None:
        told = None
        while True:
            self._changed.wait(_JUDGING_PERIOD_S)
            self._changed.clear()
            if self._closed.is_set():
                return
            started = time.thread_time()
            searching = self._snapshot.searching and self._library.busy
            snapshot = self._take_snapshot(searching, hurry=searching == self._snapshot.searching)
            if snapshot is not told:
                on_snapshot(told := snapshot)
                self._closed.wait(max(_SHORTEST_GAP_S, (time.thread_time() - started) / _PUBLISHING_SHARE))

    def _take_snapshot(self, searching: bool, hurry: bool) -> Snapshot:
        """Return the last snapshot itself if nothing has changed."""
        now = time.time()
        renewed = self._catalogue.update(self._library.views, {}, hurry)
        changed = [key for key in renewed | self._open if self._judge(key, key in renewed, now)]
        notices = tuple(Notice(*problem) for problem in sorted(self._library.problems.items()))
        if changed or (notices, searching) != (self._snapshot.notices, self._snapshot.searching):
            oldest = -float("inf") if self._scope.since_s is None else now - self._scope.since_s
            shown = (run for run in self._runs.values() if run.alive or run.updated >= oldest)
            runs = sorted(shown, key=lambda run: (not run.alive, -run.updated, run.name))
            self._snapshot = Snapshot(tuple(runs), self._library.roots, notices, searching)
        return self._snapshot

    def _judge(self, key: str, renewed: bool, now: float) -> bool:
        """Give a run its status, and say whether it has changed."""
        entry, old = self._catalogue.entries.get(key), self._runs.get(key)
        self._open.discard(key)
        if entry is None:
            return self._runs.pop(key, None) is not None
        run = judge(entry.run, entry.attempts[-1], now)
        if run.alive or not run.settled:
            self._open.add(key)
        if old and not renewed and (old.status, old.alive, old.settled) == (run.status, run.alive, run.settled):
            return False
        self._runs[key] = run
        return True


def read_runs(paths: Iterable[str], config: Config = _DEFAULTS) -> tuple[Run, ...]:
    with Monitor(Scope(tuple(map(str, paths)), config.include, config.exclude), config) as monitor:
        for pipe in monitor.pipes:
            pipe.wait()
        return monitor.read().runs
