"""The job that keeps stale sessions closed."""

import os
import shutil
import sysconfig
from pathlib import Path

from ..hermes.cron import read_jobs, script_job
from ..hermes.home import Home, Profile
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

program = {program!a}
if not os.path.exists(program):
    program = shutil.which("hermes-lens") or sys.exit("hermes-lens is no longer installed.")
words = {words!a}
sys.exit(subprocess.run([program, *words], env={{**os.environ, **{env!a}}}).returncode)
'''


def plan_sweep(home: Home, profiles: list[Profile]) -> Plan:
    """A `no_agent` job in the first of the profiles, which looks after all of them."""
    owner, plan = profiles[0], Plan("Add a job that closes stale sessions")
    if any(job.id == SWEEP_JOB for job in read_jobs(owner, [])):
        plan.held.append(Held(owner.name, SWEEP_JOB, "The job is there already."))
        return plan
    words = ["clean", "sessions", "--yes", "--quiet", "--home", str(home.root)]
    if len(profiles) < len(home.profiles) or owner.path != home.root:
        words += ["--profile", owner.name]
    moved = os.environ.get("HERMES_LENS_DIR", "").strip()
    script = _SWEEP.format(
        program=shutil.which("hermes-lens", path=sysconfig.get_path("scripts")) or "",
        words=words,
        env={"HERMES_LENS_DIR": str(Path(moved).expanduser().absolute())} if moved else {},
    )
    name = f"{SWEEP_JOB}.py"
    job = script_job(SWEEP_JOB, "close stale sessions", name, _SWEEP_MINUTES)
    plan.changes += [
        write_file(owner, f"scripts/{name}", script.encode(), "what the job runs"),
        add_job(owner, job, f"every {_SWEEP_MINUTES // 60} hours; it calls no model"),
    ]
    return plan
