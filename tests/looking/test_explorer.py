"""The explorer while things go away under it: a screen, a profile, its cache, its terminal."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest

from hermes_lens.app.terminal import HUNG_UP
from hermes_lens.data import paths
from hermes_lens.data.errors import LensError
from hermes_lens.data.ledger import ledger
from hermes_lens.data.ledger.indexing import follower
from hermes_lens.screens.loading import BUG
from tests.explorer.driver import explore
from tests.homes import DAY, NOW, HomeBuilder


@pytest.fixture
def busy(home):
    for _ in range(2):
        home.session().user().answer().end()
    return home


@asynccontextmanager
async def following(home, monkeypatch, **view):
    monkeypatch.setattr(follower, "POLL_SECONDS", 0.05)
    async with explore(home.open(), size=(120, 36), **view) as ui:
        ui.app.feed.follower.start()
        try:
            await ui.until("● live")
            yield ui
        finally:
            ui.app.feed.follower.stop()


async def test_a_load_that_ends_as_its_screen_is_taken_apart_keeps_the_explorer(busy):
    async with explore(busy.open()) as ui:
        await ui.press("B")
        screen, ended = ui.app.screen, []

        async def load(view):
            while screen.query("#notice"):
                await asyncio.sleep(0)
            ended.append(True)

        screen.load = load
        screen.reload()
        await ui.pilot.pause(0.1)
        await ui.press("backspace")
        assert (ended, ui.crumbs, ui.app.is_running) == ([True], ["Overview"], True)
        assert all(toast.severity != "error" for toast in ui.app._notifications)


async def test_the_palette_can_be_opened_twice_and_closed_twice(busy):
    async with explore(busy.open()) as ui:
        await ui.press("ctrl+p")
        ui.app.open_tab("Sessions")
        await ui.settle()
        await ui.press("ctrl+p")
        palette = ui.app.screen
        await ui.press("escape")
        palette.dismiss()
        assert (ui.crumbs, ui.app.is_running) == (["Sessions"], True)


async def test_work_that_fails_on_an_open_screen_is_told(busy):
    async def fail(error):
        raise error

    async with explore(busy.open()) as ui:
        ui.app.screen.focused.run_worker(fail(LensError("The store is gone.")))
        await ui.pilot.pause(0.05)
        assert [toast.message for toast in ui.app._notifications][-1] == "The store is gone."
        ui.app.screen.focused.run_worker(fail(KeyError("oops")))
        await ui.pilot.pause(0.05)
        assert ui.app.screen.fault.startswith(BUG)
        await ui.press("ctrl+r")
        assert "2 sessions" in ui.text


@pytest.mark.parametrize("large", [False, True], ids=["in a thread", "in a process"])
async def test_totals_and_cleanup_follow_the_profiles(busy, tmp_path, monkeypatch, large):
    if large:
        monkeypatch.setattr(ledger, "LARGE_HOME", 0)
    draft = HomeBuilder(tmp_path / "newcomer")
    draft.session(title="Left open", at=NOW - 9 * DAY).user().answer()
    async with following(busy, monkeypatch) as ui:
        await ui.press("7", "1")
        (busy.path / "profiles").mkdir()
        arrived = draft.path.rename(busy.path / "profiles" / "newcomer")
        await ui.until("3 sessions")
        await ui.press("7")
        assert "Left open" in ui.text
        await ui.press("1", "p", "2")
        await ui.until("1 session")
        shutil.rmtree(arrived)
        await ui.until("2 sessions")
        assert "newcomer is gone" in [toast.message for toast in ui.app._notifications][-1]
        await ui.press("7")
        assert "Left open" not in ui.text


async def test_a_cache_deleted_under_it_is_built_again(busy, monkeypatch):
    async with following(busy, monkeypatch) as ui:
        shutil.rmtree(paths.cache_dir(), ignore_errors=True)  # it is being filled again
        await ui.press("2", "1")
        busy.session().user().answer().end()
        await ui.until("3 sessions")
        await ui.until("● live")


IN_A_TERMINAL = """
import fcntl, signal, sys, termios
from hermes_lens.app.cli import main
from hermes_lens.data.ledger import ledger

how = sys.argv.pop()
if how != "closed without a signal":
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGHUP, signal.SIG_IGN if how == "closed under nohup" else signal.SIG_DFL)
ledger.LARGE_HOME = 0  # so that it indexes in another process
main()
"""


def living(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, own, *_ = path.read_text().rpartition(") ")[2].split()
            if int(own) == session and state != "Z":
                found.append(path.parent.name)
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="finds its processes in /proc")
@pytest.mark.parametrize("how", ["closed", "closed under nohup", "closed without a signal", "HUP"])
def test_it_ends_with_its_terminal_and_leaves_no_process(busy, how):
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = [sys.executable, "-c", IN_A_TERMINAL, how]
    process = subprocess.Popen(command, start_new_session=True, **streams)
    os.close(theirs)
    try:
        with os.fdopen(ours, "rb", 0) as terminal:
            shown = b""
            while b"live" not in shown:
                shown += terminal.read(65536)
            assert len(living(process.pid)) > 1
            if how == "HUP":
                process.send_signal(signal.SIGHUP)
                with suppress(OSError):  # the terminal's other end is closed
                    while terminal.read(65536):
                        pass
        assert process.wait(30) == HUNG_UP
        deadline = time.monotonic() + 30
        while living(process.pid):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
