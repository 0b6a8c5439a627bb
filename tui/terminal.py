"""Takes the terminal for the app, learns what it can show, and lets go of it cleanly whatever happens."""

import asyncio
import codecs
import contextlib
import io
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from functools import partial

from textual.app import App
from textual.drivers import linux_driver

from benchtui.errors import InputError
from benchtui.tui.escapes import squeeze
from benchtui.tui.themes import DEFAULT_THEME, NATIVE_THEME

_KEYS = 0  # the descriptor that Textual reads
_SIGNAL_STATUS = 128
_WITHOUT_UNICODE = ("linux", "vt", "ansi", "cons")  # as TERM begins; the Linux console's font has no braille
_LIGHT_BACKGROUNDS = ("7", "15")


def wants_ascii(environ: Mapping[str, str], encoding: str) -> bool:
    """A missing locale is no evidence: containers have none, and their users' terminals take Unicode."""
    term = environ.get("TERM", "")
    return (
        codecs.lookup(encoding).name != "utf-8"
        or environ.get("LC_ALL") in ("C", "POSIX")
        or (term.startswith(_WITHOUT_UNICODE) and not term.startswith("vte"))
    )


def choose_theme(environ: Mapping[str, str], remembered: str | None) -> str:
    has_true_colour = environ.get("COLORTERM", "").lower() in ("truecolor", "24bit")
    if not has_true_colour and not environ.get("TERM", "").endswith(("-256color", "-kitty")):
        return NATIVE_THEME
    is_light = environ.get("COLORFGBG", "").rpartition(";")[2] in _LIGHT_BACKGROUNDS
    return remembered or ("light" if is_light else DEFAULT_THEME)


class _Screen(io.TextIOWrapper):
    """Swallows what is written after a hang-up. An error would kill Textual's writer, and leave the app waiting."""

    def write(self, text: str) -> int:
        with contextlib.suppress(OSError):
            super().write(squeeze(text))
        return len(text)

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            super().flush()

    def let_go(self) -> None:
        with contextlib.suppress(OSError):
            self.close()


@contextlib.contextmanager
def taken() -> Iterator[None]:
    """Have Textual read the keyboard rather than a pipe, and draw on the terminal wherever stderr leads."""
    with contextlib.ExitStack() as stack:
        if not os.isatty(_KEYS):
            stack.enter_context(_keyboard())
        screen = _Screen(io.BufferedWriter(io.FileIO(os.dup(sys.stdout.fileno()), "w")), "utf-8", "replace")
        stack.callback(screen.let_go)
        stack.enter_context(_replaced(sys, "__stderr__", screen))
        # One key from a Latin-1 terminal, or an old-style mouse report, would otherwise end the app.
        decoder = partial(codecs.getincrementaldecoder("utf-8"), errors="ignore")
        stack.enter_context(_replaced(linux_driver, "getincrementaldecoder", lambda _encoding: decoder))
        try:
            yield
        finally:
            for number in (signal.SIGTSTP, signal.SIGCONT):  # Textual's would bring the screen back
                signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def _keyboard() -> Iterator[None]:
    try:
        tty = os.open(os.ttyname(sys.stdout.fileno()), os.O_RDONLY | os.O_NOCTTY)
    except OSError:  # after su, the terminal's own name belongs to another user
        try:
            tty = os.open(os.ctermid(), os.O_RDONLY)
        except OSError as error:
            raise InputError(f"cannot read keys from the terminal: {error.strerror}; try `benchtui summary`") from None
    before = os.dup(_KEYS)
    os.dup2(tty, _KEYS)
    os.close(tty)
    try:
        yield
    finally:
        os.dup2(before, _KEYS)
        os.close(before)


@contextlib.contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def quit_on_signals(app: App[None]) -> None:
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGHUP, hang_up, app)
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, partial(app.exit, return_code=_SIGNAL_STATUS + number))


def has_gone() -> bool:
    return not os.isatty(_KEYS)


def hang_up(app: App[None]) -> None:
    """Quit, and from now on discard what was meant for a dead terminal, so that a pipe can still be drained."""
    if has_gone():
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for descriptor in (2, 1):
            if os.path.sameopenfile(descriptor, 1):
                os.dup2(nowhere, descriptor)
        os.close(nowhere)
    app.exit(return_code=_SIGNAL_STATUS + signal.SIGHUP)


def can_suspend() -> bool:
    """Say whether a shell could continue us; under `ssh -t host benchtui` none could."""
    return os.getpgrp() != os.getsid(0)


def suspend(app: App[None]) -> None:
    import psutil

    # The shell waits for a wrapper such as make or uv too. The rest of the group may hold a job, and is left alone.
    ancestors = [parent.pid for parent in psutil.Process().parents()]
    with app.suspend():
        for pid in ancestors:
            with contextlib.suppress(OSError):
                if os.getpgid(pid) == os.getpgrp():
                    os.kill(pid, signal.SIGTSTP)
        _stop_until_fg()


def _stop_until_fg() -> None:
    # The terminal is as we found it, so `kill %1` may simply end us.
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGTERM, signal.SIGHUP)}
    os.kill(os.getpid(), signal.SIGSTOP)
    with contextlib.suppress(OSError):
        while os.tcgetpgrp(_KEYS) != os.getpgrp():  # continued by bg
            os.kill(os.getpid(), signal.SIGSTOP)
    for number, handler in handlers.items():
        signal.signal(number, handler)
