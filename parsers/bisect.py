"""What a log or a report says about a bisect."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bisect:
    finished: bool = False
    done: int | None = None  # trials
    total: int | None = None
