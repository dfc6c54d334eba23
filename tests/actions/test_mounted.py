"""A file that cannot be replaced, as one that Docker mounts, is rewritten in place."""

import errno
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hermes_lens.data.actions.config import set_config
from hermes_lens.data.actions.recovery import recover
from hermes_lens.data.errors import LensError

from .helpers import do, profile, take_back
from .test_faults import KILLED, in_child, needs_fork

CONFIG = "model: {default: middling}\nlast: line\n"
MODELS = ("s", "a-much-longer-name")


@pytest.fixture
def mounted(home, monkeypatch):
    path, replace, write = home.write("config.yaml", CONFIG), os.replace, os.write

    def refuse(source, target):
        if Path(target) == path:
            raise OSError(errno.EBUSY, "Device or resource busy")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr(os, "write", lambda handle, data: write(handle, data[:9]))
    monkeypatch.setattr(os, "fsync", lambda handle: None)
    return path


def set_model(home, model):
    return do(home, set_config(profile(home), {"model.default": model}, "test"))


def strike_write(patch, number, strike):
    counter, write = itertools.count(), os.write
    patch.setattr(os, "write", lambda *a: strike() if next(counter) == number else write(*a))


def killed_in_write(number, work):
    def doomed():
        strike_write(pytest.MonkeyPatch(), number, lambda: os._exit(KILLED))
        work()

    return in_child(doomed) == KILLED


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("number", range(4))
def test_a_full_disk_in_mid_write_changes_nothing(home, mounted, monkeypatch, model, number):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    strike_write(monkeypatch, number, full)
    with pytest.raises(LensError, match=r"No space left.*Nothing was changed"):
        set_model(home, model)
    assert mounted.read_text() == CONFIG


@needs_fork
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("phase", ["apply", "undo"])
def test_a_kill_in_mid_write_is_mended_by_the_next_start(home, mounted, model, phase):
    left = set()
    for number in range(4):
        if phase == "apply":
            assert killed_in_write(number, lambda: set_model(home, model))
        else:
            outcome = set_model(home, model)
            assert killed_in_write(number, lambda outcome=outcome: take_back(home, outcome))
        left.add(mounted.read_text())
        recover(home.open(), [])
        assert mounted.read_text() == CONFIG
    assert left - {CONFIG, CONFIG.replace("middling", model)}


@needs_fork
def test_a_file_that_was_repaired_by_hand_stays(home, mounted):
    assert killed_in_write(3, lambda: set_model(home, "s"))
    mounted.write_text("model: {default: repaired}\nlast: 1\n")
    recover(home.open(), [])
    assert "repaired" in mounted.read_text()


ON_A_MOUNT = """
set -e
mount --bind "$HERMES_HOME" "$HERMES_HOME"
mount --bind "$1" "$HERMES_HOME/config.yaml"
mount -o "remount,bind,$2" "$HERMES_HOME"
exec "$3" -c "$4" "$1"
"""
EDIT_AND_UNDO = """
import pathlib, sys
from hermes_lens.data.actions import config, engine, plan
from hermes_lens.data.hermes.home import find_home
home, outside = find_home(None), pathlib.Path(sys.argv[1])
change = config.set_config(home.profiles[0], {"model.default": "s"}, "test")
outcome = engine.apply(home, plan.Plan("Test", [change]), [])
print(outside.read_text(), end="")
engine.undo(home, outcome.action, [])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="mounts")
@pytest.mark.parametrize("folder", ["rw", "ro"])
def test_a_real_mount_is_edited_and_undone(home, tmp_path, folder):
    may_mount = ["sh", "-c", 'unshare -m mount --bind "$0" "$0"', tmp_path]
    if subprocess.run(may_mount, capture_output=True).returncode:
        pytest.skip("takes the right to mount")
    home.write("config.yaml", "")
    (outside := tmp_path / "outside.yaml").write_text(CONFIG)
    words = ["unshare", "-m", "sh", "-c", ON_A_MOUNT, "sh", outside, folder, sys.executable]
    ran = subprocess.run([*words, EDIT_AND_UNDO], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == (CONFIG.replace("middling", "s"), "")
    assert outside.read_text() == CONFIG and not list(home.path.glob("*lens-tmp"))
