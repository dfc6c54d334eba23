"""The recorder's own thread, and the circuit breaker before its database."""

import atexit
import json
import logging
import queue
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from . import store
from .sizes import RequestSizer, schemas_of
from .switches import read_switches

DATABASE, BREAKER = "hermes_lens.db", "breaker.json"
BACKLOG = 2000  # calls that wait for the breaker to close; older ones are let go
FIRST_PAUSE, LONGEST_PAUSE, EXIT_WAIT = 0.25, 300.0, 2.0
_NOTE_BYTES = 512

log = logging.getLogger(__name__)


class RecordedCall(NamedTuple):
    at: float
    about: tuple[str, ...]  # session, platform, model, provider, task
    usage: dict[str, Any]
    request: dict[str, Any]


class Writer:
    def __init__(self, plugin: Path) -> None:
        self._plugin, self._home = plugin, plugin.parents[1]
        named = self._home.parent.name == "profiles"
        self._root = self._home.parents[1] if named else self._home
        self._profile = self._home.name if named else "default"
        self._inbox: queue.SimpleQueue[RecordedCall | threading.Event] = queue.SimpleQueue()
        self._backlog: deque[store.CallRecord] = deque(maxlen=BACKLOG)
        self._sizer = RequestSizer()
        self._pause = self._open_until = 0.0
        threading.Thread(target=self._work, name="hermes-lens", daemon=True).start()
        atexit.register(self.flush, EXIT_WAIT)

    def serves(self, home: Path | None) -> bool:
        return home in (None, self._home) or (home is not None and home.samefile(self._home))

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
        about = tuple(map(_storable, (self._profile, *call.about)))
        row = store.CallRecord(call.at, about, counters, "[]", {})
        with suppress(Exception):  # a request of an unknown layout still has its bill
            schemas, parts = _storable(schemas_of(call.request)), self._sizer.parts(call.request)
            if self._backlog and self._backlog[-1].schemas == schemas:
                schemas = self._backlog[-1].schemas  # one copy for the whole backlog
            row = row._replace(schemas=schemas, parts=parts)
        return row

    def _save(self) -> None:
        try:
            switches = read_switches(self._plugin, self._root)
            # Hermes keeps a plugin loaded after it was uninstalled.
            if switches.recorder_enabled and (self._plugin / "plugin.yaml").exists():
                keep_since = time.time() - switches.retention_days * 86400
                store.save(self._home / DATABASE, self._backlog, keep_since)
                self._note({})
        except Exception as error:
            if not self._pause:
                log.warning("hermes-lens cannot write %s, and pauses: %s", DATABASE, error)
            self._pause = min(LONGEST_PAUSE, 2 * self._pause or FIRST_PAUSE)
            self._open_until = time.monotonic() + self._pause
            self._note({"at": time.time(), "cause": ascii(str(error))[1:-1][:200]})
        else:
            self._backlog.clear()
            self._pause = self._open_until = 0.0

    def _note(self, state: dict[str, object]) -> None:
        """The breaker's state, written in place over a file of one size: a full disk allows it."""
        path, data = self._plugin / BREAKER, json.dumps(state).encode().ljust(_NOTE_BYTES)
        with suppress(OSError):
            if not path.exists():
                path.touch(0o600)
            with path.open("r+b") as file:
                if file.read() != data:
                    file.seek(0)
                    file.write(data)


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
