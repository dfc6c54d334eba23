import pytest

from hermes_lens.data import paths

from ..archive.test_sessions import chat
from ..homes import DAY, MINI, NOW, HomeBuilder

JOB = "0123456789ab"


def _alike(path, late):
    """Two of these share their folder's name, a job's id and a session's id, and no session."""
    home = HomeBuilder(path / ".hermes")
    chat(home, "same", days_ago=2 + late)
    run = home.session(f"cron_{JOB}_20261217_060000", source="cron", at=NOW - 3 * DAY + late / 7)
    run.user(f"Check inbox {late}.").answer("[SILENT]").end()
    job = {"id": JOB, "name": "inbox check", "enabled": True, "schedule": "every 1d"}
    home.write("cron/jobs.json", {"jobs": [job]})
    return home


@pytest.fixture
def laptop(tmp_path):
    return _alike(tmp_path / "laptop", 1)


@pytest.fixture
def vps(tmp_path):
    home = _alike(tmp_path / "vps", 2)
    chat(home, "today", days_ago=0.1, source="telegram")
    chat(home.profile("work"), "review", days_ago=0.1, model=MINI)
    return home


def options(*homes):
    return [word for home in homes for word in ("--home", getattr(home, "path", home))]


def write_settings(text):
    paths.settings_file().parent.mkdir(parents=True, exist_ok=True)
    paths.settings_file().write_text(text)


@pytest.fixture
def report(lens):
    return lambda *homes: lens.json("report", "--since", "all", *options(*homes))


@pytest.fixture
def tokens(report):
    return lambda *homes: report(*homes)["totals"]["tokens"]
