"""The probes that touch a live run's own file system: how its log ends, and whether its disk is nearly full."""

from collections.abc import Iterable, Sequence
from functools import partial

from benchtui.box.contents import Ending, ending_of, nearly_full
from benchtui.box.model import Disk
from benchtui.box.probes import Crew, Probe
from benchtui.box.rhythm import PAUSE_S
from benchtui.runs.model import Run
from benchtui.sources.mounts import Mounts
from benchtui.sources.view import View

QUIET_S = 30.0
_ENDING_PERIOD_S = 10.0
_DISK_PERIOD_S = 15.0


class Endings:
    def __init__(self, crew: Crew) -> None:
        self.awaited: set[str] = set()
        self._crew = crew
        self._probes: dict[str, tuple[str, Probe[Ending]]] = {}

    def of(self, key: str, views: Sequence[View], has_writer: bool, now: float) -> Ending | None:
        """Read it only for a run whose steps have stopped coming, and that may yet be alive."""
        last_step = max((view.beats[-1].time for view in views if view.beats), default=now)
        view = max((each for each in views if each.text), key=lambda each: each.modified, default=None)
        if not view or not view.text or now - last_step < QUIET_S or (not has_writer and now - view.modified > PAUSE_S):
            self._probes.pop(key, None)
            self.awaited.discard(key)
            return None
        if self._probes.get(key, ("",))[0] != view.text:
            self._probes[key] = view.text, Probe(self._crew, partial(ending_of, view.text), _ENDING_PERIOD_S)
            self.awaited.add(key)
        ending = self._probes[key][1].ask()
        if ending:
            self.awaited.discard(key)
        return ending


class Disks:
    def __init__(self, crew: Crew, mounts: Mounts) -> None:
        self._crew, self._mounts = crew, mounts
        self._probes: dict[str, Probe[Disk]] = {}

    def nearly_full(self, live_runs: Iterable[Run]) -> tuple[Disk, ...]:
        files = (run.files[-1] for run in live_runs if run.facts and run.files[-1].startswith("/"))
        points = {self._mounts.point_of(file) for file in files}
        self._probes = {
            point: self._probes.get(point) or Probe(self._crew, partial(nearly_full, point), _DISK_PERIOD_S)
            for point in sorted(points)
        }
        return tuple(disk for probe in self._probes.values() if (disk := probe.ask()))
