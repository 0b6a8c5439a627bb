"""What a log says about errors."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Errors:
    """The errors of one source, before any ranking."""
