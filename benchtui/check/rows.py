"""Compares benchmark rows with their baseline."""

from collections.abc import Sequence
from dataclasses import replace

from benchtui.bench.compare import Pair, compare
from benchtui.bench.fields import ENVIRONMENT
from benchtui.check.model import Finding, Margins
from benchtui.check.resources import against_margin
from benchtui.parsers.bench.model import Result
from benchtui.wording import plural


def check_rows(
    baseline: Sequence[Result], results: Sequence[Result], margins: Margins
) -> tuple[list[Finding], list[str]]:
    """Return a finding for each row of the baseline, and notes on the pairing."""
    free = ENVIRONMENT if "environment" in margins.ignored else ()
    comparison = compare(baseline, results, (*free, *_told_by_one_name(baseline, results)))
    findings = [_judge(pair, margins.benchmark) for pair in comparison.pairs]
    if "missing-rows" not in margins.ignored:
        findings += [
            Finding("benchmark", row.label, "missing", f"{row.label} is missing", row.pool.mean, unit="t/s")
            for row in comparison.only_base
        ]
    notes = [*comparison.notes]
    if comparison.only_new:
        notes.append(f"the baseline lacks {plural(len(comparison.only_new), 'row')} of the run")
    if comparison.differences and not comparison.pairs:
        notes.append(f"the rows differ in {'; '.join(comparison.differences)}")
    return findings, notes


def _told_by_one_name(*sides: Sequence[Result]) -> tuple[str, ...]:
    """A log named `model__env__tag.log` may be checked against one whose name tells nothing, as a trial's does."""
    envs = [{result.env for result in side} for side in sides]
    return ("env", "tag") if {None} in envs and all(len(names) == 1 for names in envs) else ()


def _judge(pair: Pair, margin: float) -> Finding:
    finding = against_margin("benchmark", pair.label, pair.base.mean, pair.new.mean, "t/s", margin)
    if finding.fails and pair.is_significant is False:
        return replace(finding, state="pass", sentence=f"{finding.sentence}, which is within its noise")
    return finding
