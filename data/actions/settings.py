"""Turning `KEY=VALUE` settings into edits of `config.yaml` and `jobs.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import LensError
from ..hermes import cron
from ..hermes.config import Config
from ..hermes.home import Profile
from ..hermes.lists import entries_of, is_list_text, spellable
from ..hermes.variables import ENV_FILE, spell_variables, variables_in
from ..hermes.version import release_of
from ..masking import masked
from ..whatif.answers import WhatIfs
from ..whatif.keys import is_obeyed, read_setting, spell, why_ignored
from ..whatif.setting import Setting
from ..whatif.settings.job_fields import JobSetting
from .config import set_config
from .job import set_job
from .list_edit import edited_list
from .plan import Change, Held, Plan
from .yaml_diff import shown_value

_RESTART = (
    "This applies to new sessions. Restart the gateway if it is running; open chats keep their"
    " old settings."
)


def plan_settings(
    profile: Profile,
    texts: Sequence[str],
    title: str,
    tag: str | None = None,
    seen: Mapping[str, Any] | None = None,
) -> Plan:
    """One edit of the config and one of each job, all or nothing. Never a key that does nothing.

    `seen` has, by key, the lists from which the new ones were worked out. Only the difference
    is written, so an entry that has come since stays.
    """
    return _plan_of(profile, list(map(read_setting, texts)), title, tag, seen or {})


def _plan_of(
    profile: Profile,
    wanted: Sequence[Setting],
    title: str,
    tag: str | None,
    seen: Mapping[str, Any],
) -> Plan:
    plan, release = Plan(masked(title), tag=tag), release_of(profile)
    by_job: dict[str | None, list[Setting]] = {}
    for setting in wanted:
        if not is_obeyed(setting.key, release) and (why := why_ignored(setting, release)):
            plan.held.append(Held(profile.name, setting.key, why))
        else:
            by_job.setdefault(setting.job, []).append(setting)
    jobs = {job.id: job for job in cron.read_jobs(profile, [])}
    for id, settings in by_job.items():
        why = ", ".join(map(_shown, settings))
        change: Change | None
        if id is None:
            config = Config.read(profile, [])
            values = {s.path: _config_value(config, s, seen, plan.notes) for s in settings}
            change = set_config(profile, values, why)
            if change:
                plan.notes.append(_RESTART)
        elif id in jobs:
            change = set_job(profile, id, _job_fields(jobs[id], settings, seen), why)
        else:
            raise LensError(f"{profile.path / cron.JOBS_FILE} has no job called {id}.")
        if change:
            plan.changes.append(change)
    for settings in by_job.values():
        notes = [note for setting in settings for note in setting.edit_notes(jobs.values())]
        plan.notes += dict.fromkeys(notes)
    return plan


def plan_what_if(what_ifs: WhatIfs, changes: Sequence[str]) -> Plan:
    """In each profile that the what-if covered."""
    by_profile = what_ifs.settings_of(changes)
    shown = dict.fromkeys(_shown(setting) for own in by_profile.values() for setting in own)
    whole = Plan(f"Set {', '.join(shown)}")
    for history, own in by_profile.items():
        seen = {setting.key: history.rules.values.get(setting.key, ()) for setting in own}
        plan = _plan_of(history.profile, own, whole.title, None, seen)
        whole.changes += plan.changes
        whole.held += plan.held
        whole.notes += [note for note in plan.notes if note not in whole.notes]
    return whole


def _shown(setting: Setting) -> str:
    return f"{setting.key}={shown_value(setting.path[-1], spell(setting.value))}"


def _config_value(
    config: Config, setting: Setting, seen: Mapping[str, Any], notes: list[str]
) -> Any:
    key = setting.place(config)
    stored, where = config.get(key), f"{setting.key} in {config.path}"
    # A variable within a list can stay as its entry. One that is the whole value cannot.
    names = variables_in(stored)
    if names and not (setting.is_list and (isinstance(stored, list) or _has_own_entries(stored))):
        raise LensError(
            f"{where} comes from {spell_variables(names)}, which this change would drop."
            f" Change the variable in the profile's {ENV_FILE}, or write its value out first."
        )
    if not setting.is_list:
        return setting.stored()
    before = seen.get(setting.key, config.toolsets(key))
    entries = edited_list(stored, before, setting.value, where, config.meaning)
    if config.is_list(key):
        return stored if entries == entries_of(stored) else entries
    if ignored := entries_of(stored):
        notes.append(
            f"{setting.key} is stored as text, which this Hermes ignores. It becomes a list, so"
            f" these take effect too: {masked(', '.join(ignored))}."
        )
    return entries


def _has_own_entries(text: str) -> bool:
    return is_list_text(text) and entries_of(text) is not None


def _job_fields(
    job: cron.Job, settings: Sequence[Setting], seen: Mapping[str, Any]
) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for setting in settings:
        assert isinstance(setting, JobSetting)
        if setting.is_list:
            setting = replace(setting, value=_job_list(job, setting, seen))
        fields |= setting.edited_fields(job)
    return fields


def _job_list(job: cron.Job, setting: Setting, seen: Mapping[str, Any]) -> list[Any]:
    name = setting.path[-1]
    names, where = list(getattr(job, name) or ()), f"{name} of the job {job.id}"
    if job.raw.get(name) and entries_of(job.raw[name]) is None:
        raise LensError(f"{where} is not a list of names. Make it one first.")
    return edited_list(names, seen.get(setting.key, spellable(names)), setting.value, where)
