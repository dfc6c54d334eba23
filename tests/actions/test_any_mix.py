"""Any mix of actions, once undone, leaves every file and row as it was."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_lens.data.actions import cleanup
from hermes_lens.data.actions.config import set_config
from hermes_lens.data.actions.engine import apply, find_action, undo
from hermes_lens.data.actions.file import write_file
from hermes_lens.data.actions.plan import Plan
from hermes_lens.data.actions.sweep import plan_sweep
from hermes_lens.data.audit.audit import Audit
from hermes_lens.data.audit.memory import MemoryEntry

from ..homes import HomeBuilder
from .helpers import clutter, snapshot

EVERY, JOB = cleanup.Choice(), cleanup.Choice({"bbb"})


def rewrite(home, audit, text):
    entries = [MemoryEntry(f.target, entry) for f in audit.files["default"] for entry in f.entries]
    return cleanup.plan_rewrite(audit, "default", entries[:1], [text]) if entries else Plan("-")


def configure(home, audit, text):
    change = set_config(home.profiles[0], {"model.default": text, "a.b": [text]}, "")
    return Plan("Set", [change] if change else [])


PLANS = [
    rewrite,
    configure,
    lambda home, audit, text: cleanup.plan_sessions(audit, EVERY),
    lambda home, audit, text: cleanup.plan_sessions(audit, cleanup.Choice({"s1"})),
    lambda home, audit, text: cleanup.plan_memory(audit, EVERY),
    lambda home, audit, text: cleanup.plan_disk(audit, EVERY),
    lambda home, audit, text: cleanup.plan_cron(audit, JOB, text),
    lambda home, audit, text: cleanup.plan_cron(audit, JOB, resume=True),
    lambda home, audit, text: plan_sweep(home, list(home.profiles)),
    lambda home, audit, text: Plan(
        "Write", [write_file(home.profiles[0], "x/y", text.encode(), "")]
    ),
]
TEXTS = st.text("ab §\n:#'\"模é", max_size=8)


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.sampled_from([*PLANS, undo]), TEXTS), min_size=2, max_size=10),
    st.booleans(),
)
def test_undoing_everything_restores_the_home(steps, windows):
    with tempfile.TemporaryDirectory() as folder:
        builder = clutter(HomeBuilder(Path(folder) / "home"))
        for name in ("config.yaml", "cron/jobs.json", "memories/MEMORY.md") * windows:
            text = (builder.path / name).read_text(encoding="utf-8")
            builder.write(name, "\ufeff" + text.replace("\n", "\r\n"))
        home, states = builder.open(), []

        def undo_latest():
            assert not undo(home, find_action(home, None, []).id, []).held
            assert snapshot(home.root) == states.pop()

        for step, text in steps:
            if step is not undo:
                before = snapshot(home.root)
                if apply(home, step(home, Audit(home.profiles, 48, []), text), []).applied:
                    states.append(before)
            elif states:
                undo_latest()
        while states:
            undo_latest()
        assert find_action(home, None, []) is None
