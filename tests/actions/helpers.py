import json
import sqlite3
from contextlib import closing

from hermes_lens.data.actions.engine import apply, undo
from hermes_lens.data.actions.plan import Plan

from ..homes import DAY, NOW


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


def outputs(home, id, count):
    for day in range(1, count + 1):
        home.write(f"cron/output/{id}/2026-11-{day:02}_07-00-00.md", f"result {day}")


def clutter(home):
    """Something for every kind of change to work on."""
    for id in ("s1", "s2"):
        home.session(id, at=NOW - 9 * DAY).user()
    home.write("memories/MEMORY.md", "Tea at four.\n§\nThe wiki is on port 81.\n§\nTea at four.")
    home.write("memories/MEMORY.md.bak.1", "Tea at four.")
    home.write("cron/jobs.json", {"jobs": [job("aaa"), job("bbb", last_status="error")]})
    home.write("config.yaml", "# mine\nmodel: {default: opus}\n")
    outputs(home, "aaa", 11)
    outputs(home, "gone", 2)
    return home
