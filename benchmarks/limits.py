"""Gives `benchtui summary` input past each limit, under a cap on memory and time, and prints what it says.

usage: python benchmarks/limits.py
"""

import gzip
import itertools
import json
import resource
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

MEMORY_CAP = 2 << 30
TIME_CAP_S = 90
STEPS = "".join(f"step {step} loss {9 / step:.4f}\n" for step in range(1, 11))


def words(count: int) -> Iterator[str]:
    return map("".join, itertools.islice(itertools.product(string.ascii_lowercase, repeat=5), count))


def cases(folder: Path) -> Iterator[str]:
    """Write each case into the folder in turn, and yield its name."""
    log = folder / "run.log"
    log.write_text("loss 1.5 " * 30_000_000 + "\n" + STEPS)
    yield "a line of 270 MB"
    log.write_text("".join(f"step 1 acc_{word} 0.5\n" for word in words(30_000)) + STEPS)
    yield "30,000 kinds of metric line"
    log.write_text("".join(f"note {word} on this step, {word}\n" for word in words(200_000)) + STEPS)
    yield "200,000 line shapes"
    log.write_text(STEPS + "RuntimeError: CUDA error: an illegal memory access was encountered\n" * 10_000_000)
    yield "ten million errors"
    log.write_bytes(gzip.compress(STEPS.encode()) + gzip.compress(bytes(1 << 28)) * 40)
    yield "an archive of 10 GB"
    log.write_text('{\n"log_history": [' + "[" * 5_000_000)
    yield "JSON 5 million deep"
    log.write_text(json.dumps({"pad": ["x" * 100] * 1_000_000}, indent=1))
    yield "JSON of 100 MB"
    log.unlink()
    for word in words(51_000):
        (folder / f"{word}.log").touch()
    yield "51,000 logs"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in cases(Path(folder)):
            started = time.perf_counter()
            done = subprocess.run(
                [sys.executable, "-m", "benchtui", "summary", folder],
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
                capture_output=True,
                text=True,
                timeout=TIME_CAP_S,
                check=True,
            )
            said = done.stderr.strip() or " ".join(done.stdout.splitlines()[-1].split())
            print(f"{name}: {time.perf_counter() - started:.1f} s\n    {said}", flush=True)


if __name__ == "__main__":
    main()
