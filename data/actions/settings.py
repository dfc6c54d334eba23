"""Turning `KEY=VALUE` settings into edits of `config.yaml` and `jobs.json`."""

from collections.abc import Sequence
from typing import Any

from ..errors import LensError
from ..hermes import cron
from ..hermes.home import Profile
from ..hermes.keys import Setting, is_unreplayable, read_setting, spell, why_ignored
from ..hermes.version import release_of
from ..ledger.whatif import WhatIfs
from .config import set_config
from .job import set_job
from .plan import Change, Held, Plan

_RESTART = "New sessions take this up. Restart a running gateway; open chats keep their settings."


def plan_settings(
    profile: Profile, texts: Sequence[str], title: str, tag: str | None = None
) -> Plan:
    """One edit of the config and one of each job, all or nothing. Never a key that does nothing."""
    plan, release = Plan(title, tag=tag), release_of(profile)
    by_job: dict[str | None, list[Setting]] = {}
    for setting in map(read_setting, texts):
        obeyed = is_unreplayable(setting.key) and release.obeys(setting.key)
        if not obeyed and (why := why_ignored(setting, release)):
            plan.held.append(Held(profile.name, setting.key, why))
        else:
            by_job.setdefault(setting.job, []).append(setting)
    jobs = {job.id: job for job in cron.read_jobs(profile, [])}
    for id, settings in by_job.items():
        why = ", ".join(f"{setting.key}={spell(setting.value)}" for setting in settings)
        change: Change | None
        if id is None:
            change = set_config(profile, {s.path: _stored(s) for s in settings}, why)
            plan.notes += [_RESTART] * bool(change)
        elif id in jobs:
            fields = [cron.edited_fields(jobs[id], s.path[-1], s.value) for s in settings]
            change = set_job(profile, id, {k: v for each in fields for k, v in each.items()}, why)
        else:
            raise LensError(f"{profile.path / cron.JOBS_FILE} has no job called {id}.")
        plan.changes += [change] if change else []
    if any(setting.key == "model.default" for setting in by_job.get(None, ())):
        plan.notes += [
            f"Hermes will skip the job “{job.name}” until it is given a model of its own."
            for job in jobs.values()
            if cron.stops_for_new_model(job)
        ]
    return plan


def plan_what_if(what_ifs: WhatIfs, changes: Sequence[str]) -> Plan:
    """In each profile that the what-if covered."""
    whole = Plan(f"Set {', '.join(changes)}")
    for history in what_ifs.histories:
        own = [change for change in changes if history.owns(read_setting(change))]
        plan = plan_settings(history.profile, own, whole.title)
        whole.changes += plan.changes
        whole.held += plan.held
        whole.notes += [note for note in plan.notes if note not in whole.notes]
    return whole


def _stored(setting: Setting) -> Any:
    """An empty name removes its key. A key without a known kind is read as YAML would read it."""
    if setting.pattern:
        return None if setting.value == "" else setting.value
    import yaml

    return yaml.safe_load(setting.value)
