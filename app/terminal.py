"""Ending the explorer when its terminal is gone. Textual would go on reading from it for ever."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

HUNG_UP = 129  # the exit status, as after SIGHUP
_POLL_SECONDS = 0.5
_LEAVING_SECONDS = 3.0


@contextmanager
def leaving_with_terminal(leave: Callable[[], object]) -> Iterator[None]:
    """Calls `leave` from a thread, on SIGHUP or when the terminal closes without one."""
    if sys.platform == "win32":  # closing a console ends its programs
        yield
        return
    hung_up, ended = threading.Event(), threading.Event()

    def watch() -> None:
        while os.isatty(0) and os.isatty(1) and not hung_up.is_set():
            if ended.wait(_POLL_SECONDS):
                return
        _spare_closed_terminal()
        leave()
        # Textual's writer may have died of the closed terminal, and its queue then blocks the app.
        if not ended.wait(_LEAVING_SECONDS):
            os._exit(HUNG_UP)

    def hang_up(*_: object) -> None:
        _spare_closed_terminal()
        hung_up.set()

    before = signal.getsignal(signal.SIGHUP)
    if before != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, hang_up)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        signal.signal(signal.SIGHUP, before)


def _spare_closed_terminal() -> None:
    """Writing to it fails, which would cut the clearing up short."""
    if not os.isatty(1):
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for stream in (1, 2):
            os.dup2(nowhere, stream)
        os.close(nowhere)
