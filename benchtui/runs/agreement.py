"""Whether two sources tell of the same numbers."""

import numpy as np

from benchtui.parsers.series import Series
from benchtui.sources.view import View

_COMPARED_POINTS = 8
_SEARCHED_POINTS = 5000
_PRINTED_PRECISION = 2e-3


def same_values(printed: Series, recorded: Series) -> bool | None:
    """Say whether the first losses of a console are among a metrics file's. None means too few to tell."""
    wanted = printed.values[:_COMPARED_POINTS]
    if printed.steps is not None and recorded.steps is not None:
        # Either may count from 0, and a metrics file may be written late.
        wanted = wanted[printed.steps[:_COMPARED_POINTS] <= recorded.steps[-1] + 1]
    wanted = wanted[np.isfinite(wanted) & (wanted != 0)][: len(recorded)]
    if len(wanted) < 2:
        return None
    near = np.isclose(wanted[:, None], recorded.values[:_SEARCHED_POINTS], rtol=_PRINTED_PRECISION, atol=6e-5)
    return bool(near.any(axis=1).all() and near[0].argmax() <= len(recorded) / 2)


def contradict(one: View, other: View) -> bool:
    """Say whether two files with one name and different suffixes are plainly from different runs."""
    results = one.facts.bench.results, other.facts.bench.results
    if all(results):
        return abs(results[0][0].mean - results[1][0].mean) > 0.006
    losses = [view.facts.training.series.get("loss") for view in (one, other)]
    if losses[0] is None or losses[1] is None or {one.facts.format, other.facts.format} != {"console"}:
        return False
    streams = {path.rpartition(".")[2] for path in (one.path, other.path)} == {
        "out",
        "err",
    } or "stderr" in other.path + one.path
    return not streams and same_values(losses[0], losses[1]) is False and same_values(losses[1], losses[0]) is False
