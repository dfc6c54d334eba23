"""Changing the guard's rules, and scheduling the digest."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import LensError
from ..guard.book import root_of
from ..guard.rules import Rules
from ..hermes import plugin
from ..hermes.cron import JOBS_FILE, OUTPUT_FOLDER, read_jobs, script_job
from ..hermes.home import Home, Profile
from ..hermes.schedule import stored_schedule
from .file import WriteFile, about, write_file
from .job import AddJob, add_job, remove_job, set_job
from .journal import history
from .plan import Change, Plan
from .quarantine import quarantine
from .recorder import way_to_us

DIGEST_JOB, DIGEST_SCRIPT = "hermes-lens-digest", "hermes-lens-digest.py"
_SCRIPT = '''"""Prints the digest of this home. `hermes-lens digest install` wrote this file."""

import os
import subprocess
import sys
from pathlib import Path

COMMAND = {command}
ENVIRONMENT = {environment}
HOME = Path(__file__).resolve().parents[{depth}]

sys.exit(subprocess.run([*COMMAND, "--home", str(HOME)], env=os.environ | ENVIRONMENT).returncode)
'''


def rules_plan(home: Home, title: str, rules: Rules) -> Plan:
    root = root_of(home)
    change = write_file(root, plugin.RULES, rules.written(), "the guard's rules")
    return Plan(title, [] if change.before == change.after else [change])


def digest_plan(
    home: Home, profile: Profile, only: str | None, schedule: str, deliver: str, is_quiet: bool
) -> Plan:
    """A job of `profile`. It tells of the profile `only`, or else of the whole home."""
    way, script = way_to_us(), f"scripts/{DIGEST_SCRIPT}"
    words = ["digest", *(["--profile", only] if only else []), *(["--quiet"] if is_quiet else [])]
    text = _SCRIPT.format(
        command=ascii([*way["command"], *words]),
        environment=ascii(way["environment"]),
        depth=1 if profile.path == home.root else 3,
    )
    stored = stored_schedule(schedule)
    assert stored
    fields = {"schedule": stored, "schedule_display": stored["display"], "deliver": deliver}
    changes: list[Change | None] = []
    if about(profile, script)["before"] != text.encode():
        changes.append(write_file(profile, script, text.encode(), "prints the digest"))
    if _has_digest(profile):
        changes.append(set_job(profile, DIGEST_JOB, fields | {"next_run_at": None}, "the digest"))
    else:
        job = script_job(DIGEST_JOB, "hermes-lens digest", DIGEST_SCRIPT, 1440) | fields
        changes.append(add_job(profile, job, "sends the digest; it calls no model"))
    notes = ["Hermes's gateway runs the job and delivers it, so the gateway must be running."]
    return Plan("Schedule the digest", [change for change in changes if change], notes=notes)


def digest_removal(home: Home, profiles: tuple[Profile, ...]) -> Plan:
    return Plan("Remove the digest", [it for each in profiles for it in _removals(home, each)])


def _removals(home: Home, profile: Profile) -> Iterator[Change]:
    """What installing made goes whole, unless something else has come into it."""
    made = [
        change
        for action in history(home, [], profile.name)
        for change in action.changes
        if isinstance(change, WriteFile)
        and change.target in (DIGEST_JOB, f"scripts/{DIGEST_SCRIPT}")
    ]
    folders = {folder for change in made for folder in change.new_folders}
    if _has_digest(profile):
        added = next((change for change in made if type(change) is AddJob), None)
        if added and about(profile, JOBS_FILE)["before"] == added.after and added.before is None:
            yield quarantine(profile, _with_folder(profile, JOBS_FILE, folders), "the digest's job")
        else:
            yield remove_job(profile, DIGEST_JOB, "the digest's job", added)
    for name in (f"scripts/{DIGEST_SCRIPT}", f"{OUTPUT_FOLDER}/{DIGEST_JOB}"):
        if (profile.path / name).exists():
            yield quarantine(profile, _with_folder(profile, name, folders), "of the digest")


def _with_folder(profile: Profile, name: str, folders: set[str]) -> str:
    folder = Path(name).parent
    others = [it for it in (profile.path / folder).iterdir() if it.name != Path(name).name]
    is_ours = str(folder) in folders and all(it.name.endswith(".lock") for it in others)
    return folder.as_posix() if is_ours else name


def _has_digest(profile: Profile) -> bool:
    warnings: list[str] = []
    jobs = read_jobs(profile, warnings)
    if warnings and not jobs:
        raise LensError(warnings[0])
    return any(job.id == DIGEST_JOB for job in jobs)
