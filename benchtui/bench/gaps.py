"""Finds the cells for tests that have no result. Their settings were never printed, so their peers must tell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from benchtui.bench.catalog import Row
from benchtui.bench.fields import CHOICES, LOAD, MACHINE, MODEL, Fields, Key
from benchtui.parsers.bench.names import ENV_TAGS
from benchtui.parsers.bench.workloads import workload
from benchtui.parsers.lines import Value


def stand_ins(rows: Sequence[Row], measured: Sequence[Row], test: str | None) -> list[Row]:
    """Return each gap that belongs among the measured rows, with fields that place it. No speed is borrowed."""
    gaps = [row for row in rows if row.result is None]
    if not gaps:
        return []
    by_sweep: dict[Key, dict[Value, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in measured:
        by_sweep[_sweep(row)][row.fields["model"]].append(row)
    kinds = {(row.fields["tool"], row.fields["tags"]): row for row in rows if row.result}
    has_results = set(map(_sweep, kinds.values()))
    tools = {sweep[0] for sweep in by_sweep}
    gap_runs = {gap.run_key for gap in gaps}
    latest = {row.run_key: row for row in rows if row.result and row.run_key in gap_runs and not row.result.origin}
    placed = []
    for gap in gaps:
        sweep, depth = _sweep(gap), gap.fields["depth"] or 0
        if sweep in by_sweep:
            places = _places(gap, by_sweep[sweep], latest.get(gap.run_key))
        elif test is None or (sweep not in has_results and sweep[0] in tools and depth == workload(test).depth):
            places = [_fields(gap, None)]
        else:
            places = []  # its sweep has other tests than this one
        placed += [replace(gap, fields=fields) for fields in places]
    return placed


def _sweep(row: Row) -> Key:
    """Return what the runs of one sweep share, whatever their environment: the program and the tags."""
    return row.fields["tool"], *(tag for tag in str(row.fields["tags"] or "").split() if tag not in ENV_TAGS)


def _places(gap: Row, by_model: dict[Value, list[Row]], latest: Row | None) -> list[Fields]:
    model = gap.fields["model"]
    if latest and latest.fields["model"] == model:
        # The run was at work on these settings. Of its tests, the ones that it has finished are not missing.
        done = {row.fields["test"] for row in by_model.get(model, ()) if _is_same_trial(row, latest)}
        tests = {row.fields["test"] for rows in by_model.values() for row in rows} - done
        return [
            _fields(gap, latest.fields, test=test, **{name: latest.fields[name] for name in MACHINE}) for test in tests
        ]
    peers = by_model.get(model)
    if peers:
        near = [row for row in peers if row.fields["env"] == gap.fields["env"]] or peers
        return list({_setup(row.fields): _fields(gap, row.fields) for row in near}.values())
    if gap.fields["model"] is None:
        return [_fields(gap, None)]
    stranger = next(iter(by_model.values()))[0]
    return [_fields(gap, stranger.fields, **{name: gap.fields[name] for name in MODEL})]


def _is_same_trial(row: Row, other: Row) -> bool:
    return row.run_key == other.run_key and _setup(row.fields)[1:] == _setup(other.fields)[1:]


def _setup(fields: Fields) -> Key:
    return (fields["test"], id(fields.settings), *fields.key((*CHOICES, "size", *LOAD)))


def _fields(gap: Row, peer: Fields | None, **known: Value) -> Fields:
    if peer is None:
        return gap.fields
    own = {name: gap.fields[name] for name in (*MACHINE, "run", "folder", "status", "tags", "speed", "std")}
    return Fields({**peer, **own, **known}, peer.settings, peer.figures)
