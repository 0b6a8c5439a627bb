"""Which files are one job. They join only on evidence: a wrong join is worse than none."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from benchtui.runs.agreement import contradict, planned_apart
from benchtui.sources.scope import wandb_folder
from benchtui.sources.view import View

_SUFFIXES = re.compile(
    r"(?:[._-](?:std)?(?:out|err)|[._-]errors?(?=\.log)|\.(?:log|txt|md|csv|tsv|jsonl?|ndjson|sql|gz|trainer_state|metrics))+$"
)
_TORCHRUN = re.compile(r"(?P<job>.+)/attempt_(?P<attempt>\d+)/\d+/(?:std(?:out|err)\.log|error\.json)")
_SUBMITIT = re.compile(r"(?P<job>\d+(?:_\d+)?)_\d+_log")
_ROTATED = re.compile(r"(?P<name>.+\.(?:log|out|err))\.(?P<age>\d{1,2})(?:\.gz)?")
_STREAM_AND_JOB = re.compile(r"(?:(?:std)?(?:out|err)|output|error)[._-](?P<job>\d{3,}(?:_\d+)?)")
_STREAM_FOLDER = re.compile(r"(?:std)?(?:out|err)|outputs?|errors?")
_STREAM_OF_JOB = re.compile(r"\d{3}\.(?:out|err)$")
_WORD_LIKE_A_STREAM = re.compile(r"[_-](?:out|err|errors?)(?=\.)")
_PBS = re.compile(r"(.+)\.[oe](\d{3,})")
_RANKED = re.compile(
    r"(?P<before>.*?)(?:[._-]|^)(?:(?<!lora[._-])(?:local_|global_)?rank|node|worker(?:log)?)[._-]?(?P<rank>\d{1,5})(?P<after>(?:[._-].*)?)"
)
_EVENTS = re.compile(r"(?P<job>.+?)(?:/(?:train|validation|val|eval))?/[^/]*tfevents[^/]*")
_STATE = re.compile(r"(?P<job>.+?)(?:/checkpoint-\d+)?/trainer_state\.json")


class Crash(NamedTuple):
    """A trial's error, which only its sweep's console shows."""

    console: str
    offset: int


@dataclass
class Group:
    """The sources of one run."""

    key: str  # a path that stands for it
    attempts: list[list[str]]  # oldest first
    reasons: list[str] = field(default_factory=list)  # why they were joined
    title: str | None = None  # a better name than its path gives
    crash: Crash | None = None

    @property
    def paths(self) -> list[str]:
        return [path for attempt in self.attempts for path in attempt]


class _Home(NamedTuple):
    """Where a path belongs, by its name alone."""

    key: str
    attempt: int = 0
    reason: str = "their names differ only in the suffix"
    rank: int | None = None
    ranked_key: str = ""


def group_by_name(views: Iterable[View]) -> list[Group]:
    homes = {view: _home(view.path, view.facts.bisect is not None) for view in views}
    ranked: dict[str, list[View]] = defaultdict(list)
    for view, home in homes.items():
        if home.rank is not None and not view.facts.bench.producer:
            ranked[home.ranked_key].append(view)
    jobs = {
        key
        for key, own in ranked.items()
        if _are_ranks({homes[view].rank or 0 for view in own}) and not planned_apart(own)
    }
    members: dict[str, list[View]] = defaultdict(list)
    for view, home in homes.items():
        if home.rank is not None and home.ranked_key in jobs:
            homes[view] = home = home._replace(key=home.ranked_key, reason="they are one job's ranks, by their names")
        else:
            homes[view] = home._replace(rank=None)
        members[home.key].append(view)
    return [group for key, own in members.items() for group in _groups(key, own, homes)]


def _are_ranks(numbers: set[int]) -> bool:
    """Ranks count from 0, or at least without gaps. rank8 and rank16 are more likely two LoRA ranks."""
    return (len(numbers) > 1 and (0 in numbers or numbers == set(range(1, len(numbers) + 1)))) or numbers == {0}


def _groups(key: str, views: list[View], homes: dict[View, _Home]) -> list[Group]:
    if len(views) == 1:
        path = views[0].path
        ending = _WORD_LIKE_A_STREAM.match(path.removeprefix(key))  # alone, "time-out.log" names no stream
        return [Group(key + ending[0] if ending else key, [[path]])]
    views.sort(key=lambda view: (homes[view].rank or 0, _is_stderr(view.path), view.path))
    by_suffix = [view for view in views if homes[view] == _Home(key) and view.facts.format != "trainer-state"]
    strangers = [
        view for place, view in enumerate(by_suffix) if any(contradict(view, other) for other in by_suffix[:place])
    ]
    attempts: dict[int, list[str]] = defaultdict(list)
    for view in views:
        if view not in strangers:
            attempts[homes[view].attempt].append(view.path)
    reasons = list(dict.fromkeys(homes[view].reason for view in views)) if len(views) - len(strangers) > 1 else []
    own = Group(key, [attempts[number] for number in sorted(attempts)], reasons)
    return [own, *(Group(view.path, [[view.path]]) for view in strangers)]


def _is_stderr(path: str) -> bool:
    return "err" in os.path.basename(path)


@lru_cache(1 << 17)
def _home(path: str, is_bisect: bool) -> _Home:
    folder, name = os.path.split(path)
    if is_bisect and re.match(r"bisect(?:\.log$|_.*\.(?:json|md)$)", name):
        return _Home(os.path.join(folder, "bisect"), reason="they are one bisect's reports")
    if layout := _launcher_home(path):
        return layout
    if rotated := _ROTATED.fullmatch(name):
        home = _home(os.path.join(folder, rotated["name"]), is_bisect)
        return home._replace(attempt=-int(rotated["age"]), reason="the numbered files are its rotated parts")
    stem = _SUFFIXES.sub("", name) or name
    if pbs := _PBS.fullmatch(name):
        stem = f"{pbs[1]}.{pbs[2]}"
    elif submitit := _SUBMITIT.fullmatch(stem):
        return _Home(os.path.join(folder, submitit["job"]), reason="they are one submitit job's files")
    elif stem in ("stdout", "stderr", "out", "err"):
        stem = "stdout"
    elif numbered := _STREAM_AND_JOB.fullmatch(stem):
        stem = numbered["job"]
    if _STREAM_FOLDER.fullmatch(os.path.basename(folder)) and _STREAM_OF_JOB.search(name):
        folder = os.path.dirname(folder)
    key = os.path.join(folder, stem)
    if ranked := _RANKED.fullmatch(stem):
        plain = _SUFFIXES.sub("", ranked["before"] + ranked["after"]).strip("._-") or "ranks"
        return _Home(key, rank=int(ranked["rank"]), ranked_key=os.path.join(folder, plain))
    return _Home(key)


def _launcher_home(path: str) -> _Home | None:
    if torchrun := _TORCHRUN.fullmatch(path):
        return _Home(torchrun["job"], int(torchrun["attempt"]), "they are in one torchrun log folder")
    if run := wandb_folder(path):
        parent, name = os.path.split(run)
        _, started, run_id = name.removeprefix("offline-").split("-", 2)
        return _Home(os.path.join(parent, run_id), int(started), "they belong to one W&B run")
    if events := _EVENTS.fullmatch(path):
        return _Home(f"{events['job']}/events", reason="they are one TensorBoard run's event files")
    if state := _STATE.fullmatch(path):
        return _Home(f"{state['job']}/trainer_state", reason="they are copies of one Trainer's state")
    return None
