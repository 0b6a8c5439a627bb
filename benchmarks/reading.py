"""Times the whole of `benchtui summary --json` beside a script that runs one regex over each line.

usage: python benchmarks/reading.py [--megabytes 300] [--rounds 5] [--no-baseline] [SHAPE ...]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from logs import SHAPES, SPIKE, write_log

BASELINE = r"""
import collections, re, sys
pair = re.compile(r"([A-Za-z_][\w/() ]*)'?[=:] *(-?\d+\.?\d*(?:[eE][+-]?\d+)?)")
values = collections.defaultdict(list)
for line in open(sys.argv[1], errors="replace"):
    for label, number in pair.findall(line):
        values[label].append(float(number))
"""


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    output: bytes


def measure(*arguments: str) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def row_for(shape: str, megabytes: float, rounds: int, with_baseline: bool) -> list[str]:
    """The two take turns, so that a busy spell of the machine meets both."""
    speeds, baseline_speeds = [], []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "run.log")
        truth = write_log(shape, megabytes, log)
        for _ in range(rounds):
            ours = measure("-m", "benchtui", "summary", "--json", str(log))
            loss = json.loads(ours.output)["runs"][0]["series"]["loss"]
            if (loss["count"], *loss["last"]) != truth or (truth.last_step >= SPIKE[0] and loss["max"] != SPIKE[1]):
                sys.exit(f"{shape}: read {loss}, but wrote {truth}")
            speeds.append(megabytes / ours.seconds)
            if with_baseline:
                baseline_speeds.append(megabytes / measure("-c", BASELINE, str(log)).seconds)
    cells = [shape, f"{statistics.median(speeds):.0f}", f"{ours.peak_mb:.0f}"]
    if not with_baseline:
        return [*cells, "", ""]
    ratios = [speed / baseline for speed, baseline in zip(speeds, baseline_speeds, strict=True)]
    ratio = f"{statistics.median(ratios):.1f}× ({min(ratios):.1f} to {max(ratios):.1f})"
    return [*cells, f"{statistics.median(baseline_speeds):.1f}", ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--megabytes", type=float, default=300)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-baseline", action="store_true")
    args = parser.parse_args()
    print("| Log | benchtui, MB/s | Peak memory, MB | Baseline, MB/s | Ratio |\n|---|--:|--:|--:|--:|")
    for shape in args.shapes:
        print(f"| {' | '.join(row_for(shape, args.megabytes, args.rounds, not args.no_baseline))} |", flush=True)


if __name__ == "__main__":
    main()
