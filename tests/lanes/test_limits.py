import json
import os
import sys
import time

import pytest

from hermes_lens.data.hermes.config import Config
from hermes_lens.data.hermes.worker import worker_settings

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")
SECRET = "hunter2hunter2"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A `hermes` from before the gateway, whose chat is the given shell script."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HERMES_MANAGED_DIR", str(tmp_path / "home" / "managed"))

    def write(chat):
        script = f'#!/bin/sh\n[ "$3" = chat ] || exit 0\ncd "{tmp_path}"\n{chat}\n'
        (tmp_path / "hermes").write_text(script)
        (tmp_path / "hermes").chmod(0o755)

    write("touch ran")
    return write


@pytest.fixture
def fix(home, lens, repo, install):
    home.profile("code-worker")
    return lambda *words: lens("lane", "run", "fix", "Do it", "--repo", repo.path, *words)


LANE = "profiles/code-worker"
MOVED = "export HERMES_WRITE_SAFE_ROOT=/\n"


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (f"{LANE}/.env", MOVED, "HERMES_WRITE_SAFE_ROOT"),
        (f"{LANE}/.env", MOVED.encode("utf-16"), "HERMES_WRITE_SAFE_ROOT"),
        (f"{LANE}/.env", "HERMES_YOLO_MODE=1", "HERMES_YOLO_MODE"),
        ("managed/.env", MOVED, "HERMES_WRITE_SAFE_ROOT"),
        ("hermes-agent/.env", MOVED, "HERMES_WRITE_SAFE_ROOT"),
        (f"{LANE}/config.yaml", "approvals: {mode: off}", "approvals.mode"),
        (f"{LANE}/config.yaml", "approvals: {single_query_mode: approve}", "single_query_mode"),
        (f"{LANE}/config.yaml", "command_allowlist: [ssh_config_write]", "command_allowlist"),
        (f"{LANE}/config.yaml", "terminal: {cwd: /srv}", "terminal.cwd"),
        (f"{LANE}/.env", "TERMINAL_CWD=/srv", "TERMINAL_CWD"),
    ],
)
def test_a_fix_is_refused_where_the_fence_would_not_hold(fix, home, tmp_path, file, content, cause):
    home.sql("UPDATE schema_version SET version = 30")
    home.write(file, content)
    refused = fix()
    assert refused.exit_code == 1 and cause in refused.stderr and not (tmp_path / "ran").exists()


def test_the_timeout_stops_a_hermes_behind_a_wrapper(fix, install, tmp_path):
    install("sh -c 'touch ran; sleep 2; touch survived'; true")
    late = fix("--timeout", 1)
    time.sleep(1.5)
    assert "was stopped" in late.stderr
    assert (tmp_path / "ran").exists() and not (tmp_path / "survived").exists()


def test_a_failure_shows_no_secret(fix, home, install):
    home.write(f"{LANE}/.env", f"MY_TOKEN={SECRET}\n")
    install(f"echo 'No way to https://me:sesame@host/v1 with {SECRET}'; exit 1")
    failed = fix()
    assert "No way to" in failed.stderr
    assert SECRET not in failed.output and "sesame" not in failed.output


def test_a_run_keeps_to_the_named_profile(fix, tmp_path):
    refused = fix("--profile", "default")
    assert refused.exit_code == 2 and "code-worker" in refused.stderr
    assert fix("--profile", "absent").exit_code and not (tmp_path / "ran").exists()
    assert fix("--profile", "code-worker").exit_code == 0 and (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        ("${URL}", None),
        ("https://host/v1", None),
        ("https://me:${WORD}@host/v1?key=${WORD}&api-version=2024-10-21", None),
        (f"https://me:{SECRET}@host/v1", "https://host/v1"),
        (f"https://me:a@b/{SECRET}@host/v1", "https://host/v1"),
        (f"https://{SECRET}@host/v1", "https://host/v1"),
        (f"https://host/v1?api-version=1&key={SECRET}", "https://host/v1?api-version=1"),
    ],
)
def test_a_new_lane_keeps_references_and_no_credentials(home, lens, install, address, kept):
    home.write(".env", f"URL=https://me:{SECRET}@host/v1\nWORD={SECRET}\nWHO=custom\n")
    home.write("config.yaml", {"model": {"provider": "${WHO}", "base_url": address}})
    settings = worker_settings(Config.read(home.open().profile("default"), []), "m", None)
    assert (settings["model.provider"], settings["model.base_url"]) == ("${WHO}", kept or address)
    create = ("lane", "create", "code-review", "--model", "m", "--dry-run")
    empty, cloned = (json.dumps(lens.json(*create, *how)) for how in (["--no-skills"], []))
    assert SECRET not in empty + cloned
    assert ("left out" in empty) == bool(kept) and "left out" not in cloned
