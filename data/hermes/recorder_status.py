"""Whether a profile's recorder is at work, and if it is not, why."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Literal

from ..clock import HOUR
from ..display import moment
from ..errors import LensError
from ..files import read_json
from ..settings import Settings
from . import plugin
from .access import is_missing, size_of_file
from .config import Config
from .connection import connect, explain
from .home import Profile

State = Literal[
    "not installed",
    "switched off",
    "disabled",
    "breaker open",
    "not recording",
    "idle",
    "recording",
    "unknown",
]

# Tokenizers differ by less. Beyond it, much of a request is billed that the recorder cannot see.
DRIFT_LIMIT = 0.35
_DRIFT_CALLS = 200
# Hermes may store an answer this long after the call that made it.
_LATE_SECONDS = 120


@dataclass(kw_only=True)
class RecorderStatus:
    profile: str
    state: State = "not installed"
    problem: str | None = None  # a sentence, with the way out
    calls: int = 0
    rolled_up_calls: int = 0
    last_call_at: float | None = None
    drift: float | None = None  # how far the billed prompts lie above the recorder's own count
    bytes: int = 0

    @property
    def state_in_words(self) -> str:
        return "paused" if self.state == "breaker open" else self.state

    @property
    def summary(self) -> str:
        words = [self.state_in_words]
        if self.calls:
            words.append(f"{self.calls:,} calls, the last {moment(self.last_call_at)}")
        if self.drift is not None:
            words.append(f"estimates off by {self.drift:+.1%}")
        return "; ".join(words)


def recorder_status(profile: Profile, switched_on: bool) -> RecorderStatus:
    status = RecorderStatus(profile=profile.name)
    fault = _read_figures(profile, status)
    try:
        is_installed = plugin.is_installed(profile)
    except OSError as error:
        status.state = "unknown"
        status.problem = f"Cannot read {plugin.folder(profile)}: {error.strerror}."
        return status
    if not is_installed:
        status.problem = fault
    elif not switched_on:
        status.state = "switched off"
    elif not plugin.is_enabled(Config.read(profile, [])):
        status.state = "disabled"
        status.problem = (
            "config.yaml does not enable the recorder. Run `hermes-lens recorder install` again."
        )
    elif cause := fault or _breaker(profile):
        status.state = "breaker open"
        status.problem = (
            f"The recorder has paused itself after an error; Hermes is not affected. {cause}"
        )
    elif (state := activity(profile, status.last_call_at, plugin.MANIFEST)) == "not recording":
        status.state = "not recording"
        status.problem = "The recorder is installed but not recording. Restart Hermes to load it."
    else:
        status.state = state
        if abs(status.drift or 0) > DRIFT_LIMIT:
            status.problem = (
                f"Estimated sizes are off by {status.drift:+.0%}: totals are exact, but the"
                " breakdown is less certain."
            )
    return status


def recorder_problems(profiles: Sequence[Profile], settings: Settings) -> list[str]:
    """One sentence for each, naming its profiles unless it is about all of them."""
    owners: dict[str, list[str]] = {}
    for profile in profiles:
        if problem := recorder_status(profile, settings.recorder_enabled).problem:
            owners.setdefault(problem, []).append(profile.name)
    return [
        problem if len(names) == len(profiles) else f"{', '.join(names)}: {problem}"
        for problem, names in owners.items()
    ]


def _read_figures(profile: Profile, status: RecorderStatus) -> str | None:
    """Returns what is wrong with the database, if anything is."""
    path = profile.path / plugin.DATABASE
    if is_missing(path):
        return None
    status.bytes = size_of_file(path) or 0
    try:
        with closing(connect(path)) as db:
            if not plugin.has_recordings(db, path):
                return None
            calls, rolled, last, status.drift = db.execute(
                f"""WITH recent AS (
                        SELECT input + cache_read + cache_write AS billed, tokens + (
                            SELECT total(json_extract(value, '$[4]')) FROM json_each(parts)
                        ) AS counted
                        FROM calls JOIN schemas ON hash = schemas WHERE parts != '[]'
                        ORDER BY id DESC LIMIT {_DRIFT_CALLS})
                    SELECT (SELECT count(*) FROM calls), (SELECT total(calls) FROM days),
                        (SELECT max(at) FROM calls), total(billed) / total(counted) - 1
                    FROM recent"""
            ).fetchone()
    except (LensError, sqlite3.Error) as error:
        cause = error if isinstance(error, LensError) else explain(path, error)
        if "damaged" in str(cause):
            return f"{cause} Move it away to start a new one."
        return str(cause)
    status.calls, status.rolled_up_calls = calls + int(rolled), int(rolled)
    status.last_call_at = last if isinstance(last, float) and 1e9 < last < 4e9 else None
    return None


def _breaker(profile: Profile) -> str | None:
    with suppress(LensError):
        note = read_json(plugin.folder(profile) / plugin.BREAKER)
        if isinstance(note, dict) and note:
            return f"Its last write to {plugin.DATABASE} failed: {note.get('cause')}."
    return None


def activity(profile: Profile, last_call_at: float | None, file: str) -> State:
    """Of a part of the plugin that was switched on when that file of it was written."""
    installed_at = (plugin.folder(profile) / file).stat().st_mtime
    if last_call_at and last_call_at >= installed_at:
        missed = _has_answered(profile, last_call_at + _LATE_SECONDS)
        return "not recording" if missed else "recording"
    # The reminder to restart must not stand for ever in a profile that nobody uses.
    is_news = time.time() - installed_at < HOUR
    return "not recording" if is_news or _has_answered(profile, installed_at) else "idle"


def _has_answered(profile: Profile, since: float) -> bool:
    with suppress(LensError, sqlite3.Error), closing(connect(profile.store)) as db:
        # `suggest` runs Hermes as source "tool", with plugins off.
        missed = db.execute(
            """SELECT 1 FROM (SELECT session_id, role, timestamp FROM messages
                              ORDER BY rowid DESC LIMIT 200)
               JOIN sessions ON id = session_id
               WHERE role = 'assistant' AND source != 'tool' AND timestamp BETWEEN ? AND 4e9""",
            [since],
        )
        return missed.fetchone() is not None
    return False
