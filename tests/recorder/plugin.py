"""The recorder's hooks, called as Hermes 0.19 calls them, in this process."""

import json
import sqlite3
from contextlib import closing

from hermes_lens.app.recorder import Hooks
from hermes_lens.app.recorder.writer import Writer

from ..homes import OPUS


class Recorder:
    def __init__(self, home):
        self.database = home / "hermes_lens.db"
        self.writer = Writer(home / "plugins" / "hermes-lens")
        self.hooks = Hooks(self.writer)

    def call(self, session="s1", request=None, **usage):
        event = {"session_id": session, "platform": "cli", "model": OPUS, "provider": "custom"}
        request = request or {"messages": [{"role": "user", "content": "Hello there."}]}
        assert self.hooks.around_call(request, lambda sent: sent, **event) is request
        usage = {f"{name}_tokens": n for name, n in ({"input": 7, "output": 2} | usage).items()}
        self.hooks.after_call(usage=usage, **event)
        self.writer.flush(60)


def rows(database, table="calls"):
    if not database.exists():
        return []
    with closing(sqlite3.connect(database)) as db:
        db.row_factory = sqlite3.Row
        found = [dict(row) for row in db.execute(f"SELECT * FROM {table} ORDER BY id")]
    return [row | {"parts": json.loads(row["parts"])} for row in found]
