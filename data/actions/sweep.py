"""The job that keeps stale sessions closed."""

import os
import shutil
import sysconfig
from pathlib import Path

from ..hermes.cron import read_jobs, script_job
from ..hermes.home import Home, Profile
from ..homes.record import sole_profile
from .file import write_file
from .job import add_job
from .plan import Held, Plan

SWEEP_JOB = "hermes-lens-sweep"
_SWEEP_MINUTES = 360
_SWEEP = '''\
"""Closes stale sessions. Written by hermes-lens; `hermes-lens history` lists what it closed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

program = {program!a}
if not os.path.exists(program):
    program = shutil.which("hermes-lens") or sys.exit("hermes-lens is no longer installed.")
folder = {folder}
words = ["clean", "sessions", "--yes", "--quiet", {choice}]
sys.exit(subprocess.run([program, *words], env={{**os.environ, **{env!a}}}).returncode)
'''


def plan_sweep(home: Home, profiles: list[Profile], profile: str | None = None) -> Plan:
    """A `no_agent` job in the first of the profiles, which looks after all of them."""
    owner, plan = profiles[0], Plan("Add a job that closes stale sessions")
    if any(job.id == SWEEP_JOB for job in read_jobs(owner, [])):
        plan.held.append(Held(owner.name, SWEEP_JOB, "The job is there already."))
        return plan
    is_for_all = sole_profile(home, profile) is None and len(profiles) == len(home.profiles)
    folder, choice = _aim(home, owner, is_for_all)
    moved = os.environ.get("HERMES_LENS_DIR", "").strip()
    script = _SWEEP.format(
        program=shutil.which("hermes-lens", path=sysconfig.get_path("scripts")) or "",
        folder=folder,
        choice=choice,
        env={"HERMES_LENS_DIR": str(Path(moved).expanduser().absolute())} if moved else {},
    )
    name = f"{SWEEP_JOB}.py"
    job = script_job(SWEEP_JOB, "close stale sessions", name, _SWEEP_MINUTES)
    plan.changes += [
        write_file(owner, f"scripts/{name}", script.encode(), "what the job runs"),
        add_job(owner, job, f"every {_SWEEP_MINUTES // 60} hours; it calls no model"),
    ]
    return plan


def _aim(home: Home, owner: Profile, is_for_all: bool) -> tuple[str, str]:
    """As source text: the profile's folder, and the options that choose what is swept.

    The script finds the folder from where it lies, so in a moved or copied home it sweeps that one.
    """
    scripts = owner.path / "scripts"
    folder = "Path(__file__).resolve().parents[1]"
    if scripts.resolve() != scripts:  # behind a link, where it lies tells nothing
        folder = f"Path({str(owner.path)!a})"
    if is_for_all:
        return folder, '"--home", str(folder)'
    if owner.path.resolve() != owner.path:
        return folder, f'"--home", str(folder.parents[1]), "--profile", {owner.name!a}'
    if owner.store.name != "state.db":
        return folder, f'"--home", str(folder / {owner.store.name!a})'
    if owner.path == home.root:
        return folder, f'"--home", str(folder), "--profile", {owner.name!a}'
    return folder, '"--home", str(folder)'  # a profile's folder stands for that profile alone
