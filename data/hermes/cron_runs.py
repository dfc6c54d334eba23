"""When cron jobs ran. Script jobs leave no session, only outputs and, from 0.19, a history."""

import sqlite3
from collections import Counter
from contextlib import closing, suppress
from datetime import datetime

from ..clock import Window
from .connection import StoreError, connect
from .cron import OUTPUT_FOLDER
from .home import Profile
from .values import read_time


def count_runs(profile: Profile, window: Window) -> Counter[str]:
    """By job id. Hermes trims both records, so the fuller one counts."""
    outputs: Counter[str] = Counter()
    for path in profile.path.glob(f"{OUTPUT_FOLDER}/*/*.md"):
        with suppress(ValueError, OverflowError, OSError):
            at = datetime.strptime(path.stem, "%Y-%m-%d_%H-%M-%S").timestamp()
            outputs[path.parent.name] += window.since <= at < window.until
    executions: Counter[str] = Counter()
    path = profile.path / "cron" / "executions.db"
    with suppress(StoreError, sqlite3.Error), closing(connect(path)) as history:
        for job, started in history.execute("SELECT job_id, started_at FROM executions"):
            if moment := read_time(started):
                executions[job] += window.since <= moment < window.until
    return outputs | executions
