"""`/lens` in a chat. Hermes decides who may run it, as for any of its own commands."""

import json
import os
import subprocess
import threading
import time
from contextlib import suppress
from typing import Any

from . import inside
from .guard import Guard
from .rules import Meters

_PATIENCE, _LONGEST = 4, 300  # seconds; the first is all that a chat waits for the findings
_FRESH_SECONDS = 600


class LensCommand:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._asking: str | None = None  # the session of the chat; None outside a gateway
        self._finding, self._found_at = "", -float("inf")

    def note_chat(self, event: Any = None, gateway: Any = None, **more: Any) -> None:
        """A command's handler is not told where it was typed."""
        if str(getattr(event, "text", "")).lstrip().lower().startswith("/lens"):
            self._asking = inside.session_of_chat(event, gateway, more.get("session_store"))

    def __call__(self, words: str = "") -> str:
        try:
            if not self._guard.place.has("guard"):
                return "The guard has been uninstalled."
            if words.strip().lower() == "resume":
                return self._resume()
            return "Use /lens, or /lens resume." if words.strip() else self._costs()
        except Exception as error:
            return f"The guard is not guarding: {error}. `hermes-lens guard status` says more."

    def _resume(self) -> str:
        with self._guard.store.transaction() as tables:
            Meters(tables).resume(time.time())
        return "Resumed. Each cap that stopped a turn allows as much once more. Write to go on."

    def _costs(self) -> str:
        session = self._guard.latest if self._asking is None else self._asking
        who, periods = self._guard.who(session), {"daily": "Today, in all profiles"}
        if session:
            periods = {"session": "This session"} | periods
        lines = []
        with self._guard.store.transaction() as tables:
            for period, name in periods.items():
                tokens, usd = Meters(tables).spent(who, time.time(), period)
                lines.append(f"{name}: {f'about ${usd:,.2f}, ' if usd else ''}{tokens:,} tokens.")
        return "\n".join(filter(None, [*lines, self._top_finding()]))

    def _top_finding(self) -> str:
        if time.monotonic() - self._found_at > _FRESH_SECONDS:
            self._found_at = time.monotonic()
            thread = threading.Thread(target=self._find, daemon=True)
            thread.start()
            thread.join(_PATIENCE)
        return self._finding

    def _find(self) -> None:
        """In a container there may be no hermes-lens to ask."""
        place = self._guard.place
        with suppress(Exception):
            link = place.link()
            printed = subprocess.run(
                [*link["command"], "--home", str(place.home), "findings", "--json"],
                env=os.environ | link["environment"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_LONGEST,
                check=True,
            ).stdout
            listed = [it for it in json.loads(printed)["findings"] if not it["held"]]
            self._finding = f"Top finding: {listed[0]['title']}" if listed else ""
