import json
import os
import sys
from pathlib import Path

import pytest

from ..homes import NOW
from ..lanes.conftest import repo  # noqa: F401


class Gateway:
    def __init__(self, folder):
        folder.mkdir()
        self.file = folder / "state.json"
        source = Path(__file__).with_name("stand_in.py").read_text()
        (folder / "hermes").write_text(f"#!{sys.executable}\n{source}")
        (folder / "hermes").chmod(0o755)
        self.will()

    def will(self, *replies, early=False):
        """An `early` gateway knows neither the source `tool`, nor `no_mcp`, nor any variable."""
        state = {"replies": replies, "early": early, "runs": [], "now": NOW - 60}
        self.file.write_text(json.dumps(state))

    @property
    def runs(self):
        return json.loads(self.file.read_text())["runs"]


@pytest.fixture
def gateway(home, tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-in is a script")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    home.sql("UPDATE schema_version SET version = 33")
    return Gateway(tmp_path / "bin")
