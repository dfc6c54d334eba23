import json
import sqlite3
from contextlib import closing

from hermes_lens.data.actions.engine import apply, undo
from hermes_lens.data.actions.plan import Plan


def profile(home):
    return home.open().profiles[0]


def do(home, *changes, **more):
    return apply(home.open(), Plan("Test", list(changes), **more), [])


def take_back(home, outcome):
    return undo(home.open(), outcome.action, [])


def snapshot(root):
    """Every row, and every file and folder with its mode. Lock files may appear, and never go."""
    found = {}
    for path in root.rglob("*"):
        if path.name == "state.db":
            with closing(sqlite3.connect(path)) as db:
                found[path] = list(db.iterdump())
        elif not path.name.endswith(("-wal", "-shm", "-journal", ".lock")):
            found[path] = path.stat().st_mode, path.is_file() and path.read_bytes()
    return found


def job(id, **fields):
    usual = {
        "id": id,
        "name": id,
        "prompt": f"Look after {id}.",
        "schedule": {"kind": "interval", "minutes": 60, "display": "every 60m"},
        "enabled": True,
        "state": "scheduled",
        "next_run_at": "2026-12-20T13:00:00+00:00",
    }
    return usual | fields


def jobs_of(home):
    document = json.loads((home.path / "cron/jobs.json").read_bytes())
    return {entry["id"]: entry for entry in document["jobs"]}
