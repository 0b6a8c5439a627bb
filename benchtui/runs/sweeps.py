"""A Hydra sweep: each trial gets its launcher's files, and its crash from the sweep's console."""

import ast
import os
from collections.abc import Mapping
from dataclasses import replace

from benchtui.runs.grouping import Crash, Group
from benchtui.runs.model import Run
from benchtui.sources.view import View
from benchtui.triage.diagnose import diagnose_trial

_CLOCK_SLACK_S = 5.0


def with_trials_whole(groups: list[Group], views: Mapping[str, View]) -> list[Group]:
    trials = [group for group in groups if views[group.paths[0]].sidecar.overrides is not None]
    if not trials:
        return groups
    by_key = {group.key: group for group in groups}
    for trial in trials:
        view = views[trial.paths[0]]
        sweep, job = os.path.dirname(os.path.dirname(view.path)), view.sidecar.job_id
        if job and (launched := by_key.pop(os.path.join(sweep, ".submitit", job, job), None)):
            trial.attempts[-1] += launched.paths
            trial.reasons.append(f"submitit ran this trial as job {job}")
    for group in list(by_key.values()):
        own = [views[path] for path in group.paths]
        if own[0].sidecar.overrides is None and _shared_out(own, trials, views):
            del by_key[group.key]
    return list(by_key.values())


def _shared_out(console: list[View], trials: list[Group], views: Mapping[str, View]) -> bool:
    """Give a console's errors to their trials. Say whether it is a sweep's, and tells nothing that they do not."""
    announced = max(view.facts.training.trials for view in console)
    crashes = [(view, found) for view in console for found in view.facts.errors.findings if found.overrides is not None]
    if not announced and not crashes:
        return False
    ended = max(view.modified for view in console) + _CLOCK_SLACK_S
    # A console is kept where the sweep was started, or in a folder there.
    home = os.path.dirname(os.path.dirname(console[0].path))
    near = [trial for trial in trials if trial.key.startswith(home)]
    given = 0
    for view, finding in crashes:
        matches = [
            trial
            for trial in near
            if views[trial.paths[0]].sidecar.overrides == _overrides(finding.overrides or "")
            and views[trial.paths[0]].modified <= ended
            and not views[trial.paths[0]].facts.training.finished
        ]
        if matches:
            latest = max(
                matches,
                key=lambda trial: (trial.key.startswith(os.path.dirname(view.path)), views[trial.paths[0]].modified),
            )
            latest.crash = Crash(view.path, finding.place.offset)
            latest.reasons.append("the sweep's console has this trial's traceback")
            given += 1
    other_errors = any(
        found.frames and found.overrides is None for view in console for found in view.facts.errors.findings
    )
    only_curves = any(view.facts.training.series for view in console) and not any(
        views[path].facts.training.series for trial in near for path in trial.paths
    )
    named = any(not view.root for view in console)
    return 0 < announced <= len(near) and given == len(crashes) and not (other_errors or only_curves or named)


def _overrides(printed: str) -> tuple[str, ...] | None:
    try:
        return tuple(ast.literal_eval(printed))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def crashed(trial: Run, console: View, offset: int) -> Run:
    """Return a trial with the failure that its sweep's console shows at an offset."""
    finding = next((found for found in console.facts.errors.findings if found.place.offset == offset), None)
    if finding is None or trial.failure is not None:
        return trial
    failure = diagnose_trial(console.facts, finding)
    after = "" if trial.step is None else f", after step {trial.step:,}"
    return replace(
        trial,
        failure=replace(failure, step=trial.step, headline=failure.headline + after),
        texts={**trial.texts, **({console.path: console.text} if console.text else {})},
    )
