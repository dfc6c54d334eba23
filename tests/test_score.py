"""The installed command against homes recorded from real Hermes, with the truth of each request."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["v0.13", "v0.16", "v0.19", "schema31"])
def test_every_check_holds(shared, name):
    command = [sys.executable, shared / "tools" / "score.py", shared / "homes" / name]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    score = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert score.returncode == 0, score.stdout + score.stderr
    assert score.stdout.count("ok   ") >= 10
