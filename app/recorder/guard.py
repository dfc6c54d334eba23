"""The guard: it counts each call, and asks the rules before the next.

It fails open. After a fault it leaves a note, lets calls through, and tries again shortly.
"""

import logging
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from . import inside, wire
from .guard_store import GuardStore, Tables
from .place import DATABASE, Place, cause_of, version_of
from .rules import MARK, REPEATS, UNATTENDED, Breach, Meters, Rules, Who

RULES, NOTE = "hermes_lens_guard.json", "guard-note.json"
PAUSE_SECONDS = 5.0
_BACKLOG = 2000  # calls that wait to be counted
_REMEMBERED = 256  # sessions
_CRON_ID = re.compile(r"cron_(.+)_\d{8}_\d{6}")
_SILENT = "[SILENT]"  # Hermes delivers no cron reply that has this

log = logging.getLogger(__name__)


class Guard:
    def __init__(self, place: Place) -> None:
        self.place, self.store = place, GuardStore(place.root / DATABASE)
        self.latest = ""  # the session in which the user last wrote
        self._uncounted: deque[tuple[Who, float, int, float]] = deque(maxlen=_BACKLOG)
        self._families: dict[str, Who] = {}
        self._unsaid: dict[str, list[str]] = {}  # by session
        self._streaks: dict[str, tuple[Who, object, int]] = {}  # by task, before Hermes 0.19
        self._paused_until = 0.0
        self._is_faulty = True  # so that the first success clears an earlier process's note

    def around_call(self, request: Any, next_call: Callable[[Any], Any], **event: Any) -> Any:
        agent, repeats = None, 0
        with self._failing_open():
            if self._is_on():
                agent = inside.calling_agent()
                with suppress(Exception):  # a request of an unknown layout still has its caps
                    repeats = wire.repeats_in(request)
                if text := self._verdict(event, agent, repeats, request):
                    inside.stream(agent, text)
                    return wire.reply_of(text, str(event.get("api_mode")), str(event.get("model")))
        response = next_call(request)
        with self._failing_open():
            if self._is_on():
                self._count(event, agent, inside.usage_of(response, event), repeats)
        return response

    def after_call(self, **event: Any) -> None:
        """Before Hermes 0.19."""
        with self._failing_open():
            if not self._is_on():
                return
            agent, task = inside.calling_agent(), str(event.get("task_id"))
            who = self._who(event, agent)
            _, call, streak = self._streaks.pop(task, (who, None, 0))
            streak = 0 if event.get("api_call_count") == 1 else streak
            _remember(self._streaks, task, (who, call, streak))
            if self._is_user(event, agent) and not self._is_paused:
                self.latest = who.session
                with self.store.transaction() as tables:
                    Meters(tables).note_user(time.time())
            self._count(event, agent, event.get("usage") or {}, streak)

    def before_tool(self, **event: Any) -> dict[str, str] | None:
        """Before Hermes 0.19, this is all that can be stopped."""
        with self._failing_open():
            task, call = str(event.get("task_id")), (event.get("tool_name"), event.get("args"))
            if not self._is_on() or task not in self._streaks:
                return None
            who, last, streak = self._streaks[task]
            streak = streak if call == last else 0
            self._streaks[task] = who, call, streak + 1
            if breach := self._stop(who, streak):
                advice = "Call no more tools. End your turn, and tell the user just this."
                return {"action": "block", "message": f"{_stop_text(breach)} {advice}"}
        return None

    def with_warnings(self, response_text: str = "", **event: Any) -> str | None:
        """For whoever sees only the turn's last reply."""
        warnings = self._unsaid.pop(str(event.get("session_id")), None)
        said = [] if _SILENT in response_text.upper() else [response_text]
        return "\n\n".join(said + warnings) if warnings else None

    def rules(self) -> Rules:
        path = self.place.root / RULES
        return _rules_in(path, version_of(path)) if path.exists() else Rules()

    def who(self, session: str, parent: str | None = None, is_cron: bool = False) -> Who:
        if session not in self._families:
            who, key = None, f"family {self.place.profile} {session}"
            if parent := parent or inside.continued_from(self.place.home / "state.db", session):
                who = self._families.get(parent)
            if not self._is_paused:
                with self.store.transaction() as tables:
                    known = tables.get(key) or tables.get(f"family {self.place.profile} {parent}")
                    who = who or (Who(*known) if known else None)
                    if who or parent:
                        tables[key] = who = who or self._first(str(parent), is_cron)
            _remember(self._families, session, who or self._first(parent or session, is_cron))
        return self._families[session]

    def _first(self, session: str, is_cron: bool) -> Who:
        run = _CRON_ID.fullmatch(session)
        return Who(self.place.profile, session, run[1] if run else "unknown" if is_cron else "")

    def _who(self, event: dict[str, Any], agent: Any) -> Who:
        session, is_cron = str(event.get("session_id")), event.get("platform") == "cron"
        return self.who(session, inside.delegated_by(agent), is_cron)

    def _verdict(self, event: dict[str, Any], agent: Any, repeats: int, request: Any) -> str | None:
        who = self._who(event, agent)
        is_user = self._is_user(event, agent) and wire.is_from_user(request)
        if is_user:
            self.latest = str(event.get("session_id"))
        breach = self._stop(who, repeats, is_user, is_told=not _is_aside(agent))
        return _stop_text(breach) if breach else None

    def _stop(
        self, who: Who, repeats: int, is_user: bool = False, is_told: bool = True
    ) -> Breach | None:
        if self._is_paused:
            return None
        rules, now, breach = self.rules(), time.time(), None
        with self._tables() as tables:
            meters = Meters(tables)
            if is_user:
                meters.note_user(now)
            if rules.mode == "stop" and (breach := meters.stop(rules, who, now, repeats)):
                tables[f"seen {who.profile}"] = now
                if is_told:
                    tables.add_stop(now, who, breach)
        return breach

    def _count(
        self, event: dict[str, Any], agent: Any, usage: dict[str, Any], repeats: int
    ) -> None:
        """A ruined rule file costs the rules, and not the count."""
        rules, fault = Rules(), None
        try:
            rules = self.rules()
        except (OSError, ValueError) as error:
            fault = error
        who, now = self._who(event, agent), time.time()
        counts = [max(0, int(usage.get(name) or 0)) for name in inside.BUCKETS]
        self._uncounted.append((who, now, sum(counts), inside.cost_of(counts, event, agent, rules)))
        if self._is_paused:
            return
        with self._tables() as tables:
            tables[f"seen {who.profile}"] = now
            news = [] if _is_aside(agent) else list(Meters(tables).news(rules, who, now, repeats))
        for breach in news:
            if not (breach.is_reached and rules.mode == "stop"):
                self._warn(str(event.get("session_id")), agent, _warning_text(breach, rules.mode))
        if self._is_faulty and not fault:
            self._is_faulty = False
            self.place.note(NOTE, {})

    @contextmanager
    def _tables(self) -> Iterator[Tables]:
        """With every call counted that waits for it."""
        taken = []
        try:
            with self.store.transaction() as tables:
                while self._uncounted:
                    taken.append(self._uncounted.popleft())
                    Meters(tables).add(*taken[-1])
                yield tables
        except Exception:
            self._uncounted.extendleft(reversed(taken))
            self._paused_until = time.monotonic() + PAUSE_SECONDS
            raise

    def _warn(self, session: str, agent: Any, text: str) -> None:
        if not inside.say_now(agent, text):
            _remember(self._unsaid, session, [*self._unsaid.get(session, ()), text])

    def _is_user(self, event: dict[str, Any], agent: Any) -> bool:
        is_first = event.get("api_call_count") == 1
        return is_first and event.get("platform") not in UNATTENDED and not _is_aside(agent)

    def _is_on(self) -> bool:
        return self.place.has("guard") and self.place.is_current()

    @property
    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    @contextmanager
    def _failing_open(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not isinstance(error, RulesError):
                self._paused_until = time.monotonic() + PAUSE_SECONDS
            if not self._is_faulty:
                log.warning("The hermes-lens guard lets calls through: %s", error)
            self._is_faulty = True
            self.place.note(NOTE, {"cause": cause_of(error)})


class RulesError(ValueError):
    """It is no reason to leave the store alone."""


@lru_cache(2)
def _rules_in(path: Path, version: object) -> Rules:
    try:
        return Rules.read(path.read_bytes())
    except (OSError, ValueError) as error:
        raise RulesError(f"{RULES} cannot be used: {error}") from error


def _is_aside(agent: Any) -> bool:
    """A subagent or a background review, whose words the user does not read."""
    is_review = threading.current_thread().name.startswith("bg-review")
    return is_review or bool(inside.delegated_by(agent))


def _remember(known: dict[str, Any], key: str, value: object) -> None:
    known[key] = value
    if len(known) > _REMEMBERED:
        known.pop(next(iter(known)), None)


def _stop_text(breach: Breach) -> str:
    if breach.rule.name == REPEATS:
        way = "Write again to go on."
    elif breach.rule.period == "run":
        way = "The job's next run starts afresh. `hermes-lens guard set` changes the cap."
    else:
        way = "To go on, send /lens resume, or run `hermes-lens guard resume`."
    return f"{MARK} The guard stopped this turn: {breach}. {way}"


def _warning_text(breach: Breach, mode: str) -> str:
    then = "The turn is stopped at the cap." if mode == "stop" else "The guard only warns."
    return f"{MARK} Warning: {breach}. {then}"
