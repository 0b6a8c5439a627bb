"""Says why a run failed."""

from collections.abc import Sequence

from benchtui.parsers.facts import Facts
from benchtui.parsers.failures.model import Finding
from benchtui.triage.model import Failure


def diagnose(facts: Sequence[Facts], verdict: str | None = None) -> Failure | None:
    for source in facts:
        trail = source.training.trail
        for finding in source.errors.findings:
            if trail is None or finding.place.offset > trail.offsets[-1]:
                return diagnose_trial(source, finding)
    return None


def diagnose_trial(console: Facts, finding: Finding) -> Failure:
    return Failure("exception", finding.place, finding.message, finding.message, rank=finding.rank)


def earlier_failures(facts: Sequence[Facts]) -> tuple[Failure, ...]:
    return ()
