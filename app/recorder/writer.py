"""The recorder's own thread, and the circuit breaker before its database."""

import atexit
import logging
import queue
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from . import store
from .place import DATABASE, Place, cause_of
from .sizes import RequestSizer, schemas_of
from .switches import read_switches

BREAKER = "breaker.json"
BACKLOG = 2000  # calls that wait for the breaker to close; older ones are let go
FIRST_PAUSE, LONGEST_PAUSE, EXIT_WAIT = 0.25, 300.0, 2.0

log = logging.getLogger(__name__)


class RecordedCall(NamedTuple):
    at: float
    about: tuple[str, ...]  # session, platform, model, provider, task
    usage: dict[str, Any]
    request: dict[str, Any]


class Writer:
    def __init__(self, plugin: Path) -> None:
        self.place = Place(plugin)
        self._inbox: queue.SimpleQueue[RecordedCall | threading.Event] = queue.SimpleQueue()
        self._backlog: deque[store.CallRecord] = deque(maxlen=BACKLOG)
        self._sizer = RequestSizer()
        self._pause = self._open_until = 0.0
        threading.Thread(target=self._work, name="hermes-lens", daemon=True).start()
        atexit.register(self.flush, EXIT_WAIT)

    def put(self, call: RecordedCall) -> None:
        if self._inbox.qsize() < BACKLOG:  # a hung disk must not fill the memory
            self._inbox.put(call)

    def flush(self, seconds: float) -> None:
        """Try the database once more, and wait that long at most."""
        done = threading.Event()
        self._inbox.put(done)
        done.wait(seconds)

    def _work(self) -> None:
        while True:
            wait = max(0.0, self._open_until - time.monotonic()) if self._backlog else None
            try:
                task = self._inbox.get(timeout=wait)
            except queue.Empty:
                task = None
            if isinstance(task, RecordedCall):
                with suppress(Exception):
                    self._backlog.append(self._measured(task))
                task = None  # lets go of the request
            if self._backlog and (task or time.monotonic() >= self._open_until):
                self._save()
            if task:
                task.set()

    def _measured(self, call: RecordedCall) -> store.CallRecord:
        """A value that SQLite refuses would hold up every call behind it, so none gets in."""
        counts = (int(call.usage.get(f"{name}_tokens") or 0) for name in store.COUNTERS)
        counters = tuple(count if 0 <= count < 10**11 else 0 for count in counts)
        about = tuple(map(_storable, (self.place.profile, *call.about)))
        row = store.CallRecord(call.at, about, counters, "[]", {})
        with suppress(Exception):  # a request of an unknown layout still has its bill
            schemas, parts = _storable(schemas_of(call.request)), self._sizer.parts(call.request)
            if self._backlog and self._backlog[-1].schemas == schemas:
                schemas = self._backlog[-1].schemas  # one copy for the whole backlog
            row = row._replace(schemas=schemas, parts=parts)
        return row

    def _save(self) -> None:
        try:
            place = self.place
            switches = read_switches(place.plugin, place.root)
            is_installed = (place.plugin / "plugin.yaml").exists() and place.has("recorder")
            if switches.recorder_enabled and is_installed:
                keep_since = time.time() - switches.retention_days * 86400
                store.save(place.home / DATABASE, self._backlog, keep_since)
                place.note(BREAKER, {})
        except Exception as error:
            if not self._pause:
                log.warning("hermes-lens cannot write %s, and pauses: %s", DATABASE, error)
            self._pause = min(LONGEST_PAUSE, 2 * self._pause or FIRST_PAUSE)
            self._open_until = time.monotonic() + self._pause
            self.place.note(BREAKER, {"at": time.time(), "cause": cause_of(error)})
        else:
            self._backlog.clear()
            self._pause = self._open_until = 0.0


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
