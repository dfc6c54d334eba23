"""Keeping a ledger fresh in the background while Hermes writes."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from multiprocessing.connection import Connection

from ...errors import LensError
from ...hermes.access import closed_folders
from ..ledger import Ledger, Summarize
from ..views import Progress

POLL_SECONDS = 2.0
# While a long index runs, figures are reloaded no more often than this.
_PARTIAL_SECONDS = 3.0
# Of a large home, each poll takes the new turns, and all else is checked this often.
_CHECK_SECONDS = 15.0
_STOP_SECONDS = 2.0


class Follower:
    """Calls back from a thread. `on_progress(None)` ends a run of progress.

    A large home is indexed in another process, so that the explorer keeps the GIL to itself.
    """

    def __init__(
        self,
        ledger: Ledger,
        on_progress: Callable[[Progress | None], None],
        on_change: Callable[[], None],
        on_error: Callable[[LensError], None],
        summarize: Summarize | None = None,
    ) -> None:
        self._on_progress, self._on_change, self._on_error = on_progress, on_change, on_error
        self._ours, self._theirs = multiprocessing.Pipe()
        apart = ledger.is_large
        kind = multiprocessing.get_context("spawn").Process if apart else threading.Thread
        # A daemon process could not start workers of its own.
        self._indexer = kind(
            target=_index,
            args=(copy(ledger) if apart else ledger, summarize, self._theirs, apart),
            daemon=not apart,
        )
        self._ledger = ledger
        self._stopped, ledger.indexed_elsewhere = False, apart

    def start(self) -> None:
        self._indexer.start()
        threading.Thread(target=self._listen, daemon=True).start()

    def poke(self) -> None:
        """Look for changes now, under the settings that the ledger has now."""
        with suppress(OSError):
            self._ours.send(self._ledger.settings)

    def stop(self) -> None:
        """Whatever is under way is safe to abandon: the next start resumes it."""
        self._stopped = True
        with suppress(OSError):
            self._ours.send(False)
        if not isinstance(self._indexer, threading.Thread):
            self._indexer.terminate()
            self._indexer.join(_STOP_SECONDS)
            self._indexer.kill()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while (event := self._ours.recv()) != "stopped" and not self._stopped:
                if event == "changed":
                    self._on_change()
                elif isinstance(event, LensError):
                    self._on_error(event)
                else:
                    self._on_progress(event)


def _index(ledger: Ledger, summarize: Summarize | None, pipe: Connection, apart: bool) -> None:
    if apart:
        from .workers import serve_parent

        serve_parent()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that its workers are cleared up
        if hasattr(os, "nice"):
            os.nice(5)  # key presses and Hermes come first
    indexer = _Indexer(ledger, summarize, pipe, apart)
    with suppress(EOFError, OSError):  # the explorer has gone
        indexer.look(asked=True)
        while not (asked := pipe.poll(POLL_SECONDS)) or (settings := pipe.recv()):
            if asked and apart:  # a thread shares the ledger
                ledger.settings = settings
            indexer.look(asked)
        pipe.send("stopped")


@dataclass
class _Indexer:
    """The far end of the pipe. It says each thing once: a change, a failure, the end of work."""

    ledger: Ledger
    summarize: Summarize | None
    pipe: Connection
    is_large: bool
    shown: object = None  # the state of the ledger and of the home that was last announced
    shown_at: float = 0
    checked_at: float = 0
    is_working: bool = False
    failure: str = ""

    def look(self, asked: bool) -> None:
        try:
            self._refresh(asked)
            self._announce()
            self.ledger.require_readable()
            if self.failure:
                self.failure = ""
                self.pipe.send("changed")
        except Exception as error:  # a traceback would be drawn over the explorer
            message = str(error) if isinstance(error, LensError) else f"Indexing failed: {error!r}"
            if message != self.failure:
                self.failure = message
                self.pipe.send(LensError(message))
        if self.is_working:
            self.is_working = False
            self.pipe.send(None)

    def _refresh(self, asked: bool) -> None:
        if self.ledger.is_empty():
            self.shown = None
        is_due = asked or time.monotonic() - self.checked_at >= _CHECK_SECONDS
        if self.is_large and not is_due and self.ledger.follow_profiles():
            self.ledger.take_new_turns()
        else:
            self.ledger.refresh(self._progress, self.is_large, self.summarize, watched=True)
            self.checked_at = time.monotonic()

    def _progress(self, event: Progress) -> None:
        self.is_working = True
        self.pipe.send(event)
        if time.monotonic() - self.shown_at > _PARTIAL_SECONDS and not self.ledger.is_empty():
            self._announce()

    def _announce(self) -> None:
        ledger = self.ledger
        closed = closed_folders(ledger.home)
        state = ledger.generation(), ledger.summarized(), ledger.readings(), closed
        if state != self.shown:
            self.shown, self.shown_at = state, time.monotonic()
            self.pipe.send("changed")
