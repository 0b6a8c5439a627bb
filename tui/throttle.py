"""Does costly work at once the first time, and then only now and again."""

import time
from collections.abc import Callable

from textual.message_pump import MessagePump


class Throttle:
    """The last call is never lost: one that comes too soon is made when the pause is over."""

    def __init__(self, owner: MessagePump, pause_s: float, work: Callable[[], None]) -> None:
        self._owner, self._pause_s, self._work = owner, pause_s, work
        self._free_at = 0.0
        self._waiting = False

    def __call__(self) -> None:
        if self._waiting:
            return
        wait = self._free_at - time.monotonic()
        if wait > 0:
            self._waiting = True
            self._owner.set_timer(wait, self._run)
        else:
            self._run()

    def _run(self) -> None:
        self._waiting = False
        self._work()
        self._free_at = time.monotonic() + self._pause_s
