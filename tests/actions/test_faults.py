"""Kills, full disks, missing permissions, damaged journals and second copies."""

import errno
import itertools
import os
import shutil
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hermes_lens.data.actions import cleanup, file, locks
from hermes_lens.data.actions.config import set_config
from hermes_lens.data.actions.engine import apply, undo
from hermes_lens.data.actions.file import write_file
from hermes_lens.data.actions.journal import Journal, history
from hermes_lens.data.actions.plan import Plan
from hermes_lens.data.actions.recovery import recover
from hermes_lens.data.audit.audit import Audit
from hermes_lens.data.errors import LensError
from hermes_lens.data.hermes import closing

from ..homes import HomeBuilder
from .helpers import clutter, do, profile, snapshot

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks")
KILLED = 9
STEPS = [(os, name) for name in ("fsync", "replace", "rename", "unlink", "rmdir", "mkdir")]
STEPS += [(closing, "_set_ends")]


def everything(home):
    audit = Audit(home.open().profiles, 48, [])
    extra = [
        set_config(profile(home), {"model.default": "mini"}, "test"),
        write_file(profile(home), "plugins/x/a.py", b"1", "test"),
    ]
    plans = [
        plan(audit, cleanup.Choice())
        for plan in (cleanup.plan_sessions, cleanup.plan_memory, cleanup.plan_disk)
    ]
    return Plan.merged(
        [*plans, cleanup.plan_cron(audit, cleanup.Choice({"bbb"})), Plan("More", extra)]
    )


@pytest.fixture(params=["one disk", "two disks"])
def disks(request, monkeypatch):
    rename = os.rename

    def across(source, target):
        if ("quarantine" in Path(source).parts) != ("quarantine" in Path(target).parts):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(os, "fsync", lambda handle: None)
    if request.param == "two disks":
        monkeypatch.setattr(os, "rename", across)


def at_step(patch, number, strike, steps=STEPS):
    """Call `strike` before the step of that number, and before each later one."""
    counter = itertools.count()

    def watched(real):
        def step(*args, **kwargs):
            if next(counter) >= number:
                strike()
            return real(*args, **kwargs)

        return step

    for owner, name in steps:
        patch.setattr(owner, name, watched(getattr(owner, name)))


def in_child(work):
    """The exit status of a forked process that does `work`."""
    if not (pid := os.fork()):
        try:
            work()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def killed_at(number, work):
    def doomed():
        at_step(pytest.MonkeyPatch(), number, lambda: os._exit(KILLED))
        work()

    status = in_child(doomed)
    assert status in (0, KILLED)
    return status == KILLED


@needs_fork
@pytest.mark.parametrize("phase", ["apply", "undo"])
def test_a_kill_at_every_step_is_settled_by_the_next_start(home, disks, phase):
    opened, before, settled = clutter(home).open(), snapshot(home.path), 0
    for step in itertools.count():
        plan, warnings = everything(home), []
        if phase == "apply":
            killed = killed_at(step, lambda plan=plan: apply(opened, plan, []))
        else:
            apply(opened, plan, [])
            killed = killed_at(step, lambda: undo(opened, 1, []))
        under_way = Journal(opened).under_way.exists()
        recover(opened, warnings)
        assert ["was interrupted" in warning for warning in warnings] == [True] * under_way
        settled += under_way
        for action in history(opened, []):
            if action.status == "applied":
                assert not everything_left(home)
                undo(opened, action.id, [])
        assert snapshot(home.path) == before, step
        shutil.rmtree(Journal(opened).folder, ignore_errors=True)
        if not killed:
            break
    assert settled > 15


def everything_left(home):
    audit = Audit(home.open().profiles, 48, [])
    return audit.open or audit.disk or audit.memory or audit.cron


@needs_fork
def test_any_command_settles_and_says_so_unless_read_only(home, lens):
    before = snapshot(clutter(home).path)
    assert killed_at(16, lambda: apply(home.open(), everything(home), []))
    assert "unfinished" in lens("history", "--read-only").stderr
    assert snapshot(home.path) != before
    result = lens.json("history")
    assert "rolled back now" in result["warnings"][0]
    assert result["actions"][0]["status"] == "rolled back"
    assert snapshot(home.path) == before


def test_a_disk_that_fills_at_any_write_loses_nothing(home, disks):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    opened, before = clutter(home).open(), snapshot(home.path)
    for step in itertools.count():
        plan = everything(home)
        with pytest.MonkeyPatch.context() as patch:
            at_step(patch, step, full, [(os, "fsync")])
            try:
                apply(opened, plan, [])
                break
            except LensError as error:
                assert "No space left" in str(error)
        recover(opened, [])
        assert snapshot(home.path) == before, step
    assert step > 5


def fails_past(size, work):
    """Whether `work` fails in a process that the system lets write no file past that size."""

    def limited():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        try:
            work()
        except LensError:
            os._exit(KILLED)

    status = in_child(limited)
    assert status in (0, KILLED)
    return status == KILLED


def padded(home):
    """Its sessions lie far into the store, so that their write is the last to fit."""
    home.sql("CREATE TABLE padding AS SELECT zeroblob(200000)")
    for number in range(40):
        home.session(f"ended{number}", system_prompt="x" * 2000).end()
    return clutter(home)


@needs_fork
@pytest.mark.parametrize("phase", ["apply", "undo"])
def test_a_write_that_really_fails_leaves_the_home_whole(tmp_path, lens, phase):
    home = padded(HomeBuilder(tmp_path / "home", journal="delete"))
    opened, before, said = home.open(), snapshot(home.path), []
    for size in (0, 1000, 20_000, 100_000):
        plan = everything(home)
        if phase == "apply":
            assert fails_past(size, lambda plan=plan: apply(opened, plan, []))
        else:
            id = apply(opened, plan, []).action
            assert fails_past(size, lambda id=id: undo(opened, id, []))
        started = lens.json("history")
        said += started["warnings"]
        if phase == "undo" and started["actions"][0]["status"] == "applied":
            assert not everything_left(home)
            undo(opened, id, [])
        assert snapshot(home.path) == before, size
    assert any("It is completed now" in warning for warning in said) == (phase == "undo")


@pytest.mark.parametrize("still_full", [False, True])
def test_the_next_start_retries_a_roll_back_that_failed(home, lens, still_full):
    opened, before = clutter(home).open(), snapshot(home.path)
    plan = everything(home)

    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch:
        at_step(patch, 1, full, [(closing, "_set_ends"), (file, "write_edited")])
        with pytest.raises(LensError, match="again to roll them back"):
            apply(opened, plan, [])
        if still_full:
            assert "Run `hermes-lens undo 1`" in lens.json("history")["warnings"][0]
    if still_full:
        assert [change.target for change in history(opened, [])[0].changes] == ["s1", "s2"]
        lens.json("undo", "--yes")
    else:
        assert "rolled back now" in lens.json("history")["warnings"][0]
    assert snapshot(home.path) == before


@needs_fork
@pytest.mark.parametrize(
    "name", ["home/state.db", "home/memories", "home/config.yaml", "home/cron/output/gone", "lens"]
)
def test_without_write_permission_nothing_changes(monkeypatch, name):
    def attempt():
        if os.geteuid() == 0:
            os.setgid(65534)
            os.setuid(65534)
        with pytest.raises(LensError, match=r"read-only|Permission denied"):
            apply(opened, plan, [])

    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        root = Path(folder)
        (root / "lens").mkdir()
        monkeypatch.setenv("HERMES_LENS_DIR", str(root / "lens"))
        home = clutter(HomeBuilder(root / "home", journal="delete"))
        opened, plan = home.open(), everything(home)
        for path in (root, *root.rglob("*")) if os.geteuid() == 0 else ():
            os.chown(path, 65534, 65534)
        (root / name).chmod(0o555)
        before = snapshot(home.path)
        assert in_child(attempt) == 0
        assert snapshot(home.path) == before
        assert not Journal(opened).under_way.exists()


@pytest.mark.parametrize("damage", [b"", b"{", b'{"id": "x"}', b"\xff\x00", b'{"format": 2}'])
def test_a_damaged_record_is_kept_reported_and_not_passed_over(home, lens, damage):
    for name in "ab":
        do(home, write_file(profile(home), name, b"1", "test"))
    record = Journal(home.open()).path(2)
    record.write_bytes(damage)
    listed = lens.json("history")
    assert [a["id"] for a in listed["actions"]] == [1] and "2.json" in listed["warnings"][0]
    assert lens("undo", "--yes").exit_code == 1 and (home.path / "a").exists()
    assert lens.json("undo", 1, "--yes")["applied"]
    assert do(home, write_file(profile(home), "c", b"1", "test")).action == 3
    assert record.read_bytes() == damage


def test_a_damaged_unfinished_record_is_kept_and_blocks_nothing(home, lens):
    journal = Journal(clutter(home).open())
    journal.folder.mkdir(parents=True)
    journal.under_way.write_text("{half")
    result = lens.json("clean", "sessions", "--yes")
    assert result["action"] == 2 and "cannot be finished or rolled back" in result["warnings"][0]
    assert journal.path(1).read_text() == "{half"


def test_two_copies_make_each_change_once(home, monkeypatch):
    monkeypatch.setattr(locks, "WAIT_SECONDS", 300)
    before, plan = snapshot(clutter(home).path), everything(home)
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda _: apply(home.open(), plan, []), range(2)))
    assert sorted(len(outcome.changes) for outcome in outcomes) == [0, len(plan.changes)]
    undo(home.open(), 1, [])
    assert snapshot(home.path) == before


def test_a_copy_at_work_is_not_taken_for_a_killed_one(home, lens):
    journal = Journal(home.open())
    with journal.locked():
        journal.under_way.write_text("{}")
        assert lens.json("history")["warnings"] == []
        assert journal.under_way.exists()


def test_a_record_of_format_1_still_undoes(home, lens):
    home.write("a", "new")
    change = {"kind": "file", "profile": "default", "store": str(home.store), "target": "a"}
    change |= {"why": "", "file": "a", "before": "b2xk", "after": "bmV3"}
    record = {"format": 1, "id": 1, "at": 1e9, "title": "", "status": "applied"}
    home.write(Journal(home.open()).path(1), record | {"changes": [change]})
    lens.json("undo", "--yes")
    assert (home.path / "a").read_text() == "old"
