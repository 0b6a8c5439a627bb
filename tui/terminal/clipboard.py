"""Reaches the user's clipboard, from the far end of an SSH link too."""

import contextlib
import os
import subprocess
import threading

from textual.app import App

_TMUX_TIMEOUT_S = 2


def copy(app: App[None], text: str) -> None:
    app.copy_to_clipboard(text)
    if os.environ.get("TMUX") and not app.is_headless:
        threading.Thread(target=_through_tmux, args=(text,), name="clipboard", daemon=True).start()


def _through_tmux(text: str) -> None:
    """By default tmux drops a program's own request, but passes on what is put in its paste buffer."""
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            ["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=_TMUX_TIMEOUT_S
        )
