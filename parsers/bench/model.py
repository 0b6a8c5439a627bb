"""What a log says about benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from benchtui.parsers.lines import Place, Value


@dataclass(frozen=True)
class Result:
    """One measured speed."""

    test: str
    mean: float
    place: Place
    std: float | None = None
    model: str | None = None
    quant: str | None = None
    env: str | None = None
    fa: bool | None = None
    backend: str | None = None
    ngl: int | None = None
    params_b: float | None = None
    size_gib: float | None = None
    build: str | None = None
    settings: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Bench:
    producer: str | None = None  # None unless the log is a benchmark's
    results: tuple[Result, ...] = ()
    finished: bool = False
    done: int | None = None  # tests
    total: int | None = None
    warnings: tuple[tuple[str, Place, str], ...] = ()  # kind, place, message
