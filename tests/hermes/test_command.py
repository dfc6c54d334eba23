import json
import sys

import pytest

from hermes_lens.data.errors import LensError
from hermes_lens.data.hermes.command import HermesNotFound, HermesTimedOut, run_hermes

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")


@pytest.fixture
def install(home, tmp_path, monkeypatch):
    """Puts a stand-in where Hermes's installer puts the command, which is not on PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))

    def write(source):
        script = f"#!{sys.executable}\nimport json, os, sys, time\n{source}"
        home.write("hermes-agent/venv/bin/hermes", script).chmod(0o755)

    return write


def test_the_profile_is_named_and_words_arrive_as_they_are(home, install):
    home.profile("coder")
    install("print(json.dumps([os.environ['HERMES_HOME'], *sys.argv[1:]]))")
    done = run_hermes(home.open().profile("coder"), ["chat", "$(date) é"], seconds=300)
    assert json.loads(done.stdout) == [str(home.path), "-p", "coder", "chat", "$(date) é"]


def test_a_missing_command_is_named(home, install):
    with pytest.raises(HermesNotFound, match="PATH"):
        run_hermes(home.open().profile("default"), ["chat"], seconds=300)


def test_a_slow_command_is_stopped(home, install):
    install("time.sleep(600)")
    with pytest.raises(HermesTimedOut, match=r"0\.1 seconds"):
        run_hermes(home.open().profile("default"), ["chat"], seconds=0.1)


def test_a_name_that_hermes_would_take_for_its_active_profile_is_refused(home, install):
    home.profile("My Copy")
    install("")
    with pytest.raises(LensError, match="My Copy"):
        run_hermes(home.open().profile("My Copy"), ["chat"], seconds=300)
