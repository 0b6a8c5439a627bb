"""Warnings about a run that may still be going."""

import math

from benchtui.parsers.training.model import Training
from benchtui.triage.model import Alert


def alerts(training: Training) -> tuple[Alert, ...]:
    loss = training.series.get("loss")
    if loss is None or math.isfinite(loss.last):
        return ()
    return (Alert("non-finite", "The loss is not finite", loss.step(-1), loss.place(-1)),)
