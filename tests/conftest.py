import json
import shutil
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from hermes_lens.app.cli import cli

from .homes import NOW_ISO, HomeBuilder

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's home, files, clock or zone."""
    monkeypatch.setenv("HERMES_LENS_DIR", str(tmp_path / "lens"))
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HERMES_LENS_NOW", NOW_ISO)
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.delenv("NO_COLOR", raising=False)
    if hasattr(time, "tzset"):
        time.tzset()


@pytest.fixture
def home(tmp_path):
    """An empty Hermes 0.19 home at HERMES_HOME, to be filled by the test."""
    return HomeBuilder(tmp_path / "home")


@pytest.fixture
def shared():
    if not SHARED.exists():
        pytest.skip("the recorded homes are not beside this checkout")
    return SHARED


@pytest.fixture
def recorded(shared, tmp_path):
    """`recorded("v0.19")` copies that recorded home to HERMES_HOME."""

    def copy(name):
        target = tmp_path / "home"
        shutil.copytree(shared / "homes" / name / "home", target, copy_function=shutil.copyfile)
        for folder in (target, *target.rglob("*/")):
            folder.chmod(0o755)
        return target

    return copy


class CommandLine:
    """The command line, run in this process."""

    def __call__(self, *words, input=None):
        words = [str(word) for word in words]
        return CliRunner().invoke(cli, words, input=input, catch_exceptions=False)

    def json(self, *words):
        result = self(*words, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)


@pytest.fixture
def lens():
    return CommandLine()
