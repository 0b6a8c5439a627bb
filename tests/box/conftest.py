import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from boxed import Box

from benchtui.box import lookout, panes, writers


@pytest.fixture
def box(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Box]:
    if sys.platform != "linux":
        pytest.skip("processes are read from /proc")
    own = Box(tmp_path)
    for name, value in own.environ.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("benchtui.box.slurm.find_squeue", lambda: None)
    yield own
    own.close()


@pytest.fixture
def hurried(monkeypatch: pytest.MonkeyPatch) -> None:
    """Makes the periods short, for tests that are not about them."""
    monkeypatch.setattr(lookout, "SCAN_PERIOD_S", 0.05)
    monkeypatch.setattr(lookout, "_TIES_PERIOD_S", 0.05)
    monkeypatch.setattr(panes, "_PERIOD_S", 0.05)
    monkeypatch.setattr(writers, "GRACE_S", 0.3)
