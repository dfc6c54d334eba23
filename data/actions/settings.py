"""Turning `KEY=VALUE` settings into edits of `config.yaml` and `jobs.json`."""

from collections.abc import Mapping, Sequence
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
from ..whatif.keys import KEYS, NAMES, Setting, is_unreplayable, read_setting, spell, why_ignored
from .config import set_config
from .job import set_job
from .list_edit import edited_list
from .plan import Change, Held, Plan
from .yaml_diff import shown_value

_RESTART = "New sessions take this up. Restart a running gateway; open chats keep their settings."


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
    plan, release, seen = Plan(masked(title), tag=tag), release_of(profile), seen or {}
    by_job: dict[str | None, list[Setting]] = {}
    for setting in map(read_setting, texts):
        obeyed = is_unreplayable(setting.key) and release.obeys(setting.key)
        if not obeyed and (why := why_ignored(setting, release)):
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
            plan.notes += [_RESTART] * bool(change)
        elif id in jobs:
            fields = [_job_fields(jobs[id], setting, seen) for setting in settings]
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
    whole = Plan(f"Set {', '.join(_shown(read_setting(change)) for change in changes)}")
    for history in what_ifs.histories:
        own = [change for change in changes if history.owns(read_setting(change))]
        seen = {s.key: history.rules.values.get(s.key, ()) for s in map(read_setting, own)}
        plan = plan_settings(history.profile, own, whole.title, seen=seen)
        whole.changes += plan.changes
        whole.held += plan.held
        whole.notes += [note for note in plan.notes if note not in whole.notes]
    return whole


def _shown(setting: Setting) -> str:
    return f"{setting.key}={shown_value(setting.path[-1], spell(setting.value))}"


def _is_list(setting: Setting) -> bool:
    return setting.pattern is not None and KEYS[setting.pattern][0] is NAMES


def _config_value(
    config: Config, setting: Setting, seen: Mapping[str, Any], notes: list[str]
) -> Any:
    key = config.model_key if setting.key == "model.default" else setting.path
    stored, where = config.get(key), f"{setting.key} in {config.path}"
    is_list = _is_list(setting)
    # A variable within a list can stay as its entry. One that is the whole value cannot.
    names = variables_in(stored)
    if names and not (is_list and (isinstance(stored, list) or _has_own_entries(stored))):
        raise LensError(
            f"{where} comes from {spell_variables(names)}, which this change would drop."
            f" Change the variable in the profile's {ENV_FILE}, or write its value out first."
        )
    if not is_list:
        return _stored(setting)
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


def _job_fields(job: cron.Job, setting: Setting, seen: Mapping[str, Any]) -> dict[str, Any]:
    name, value = setting.path[-1], setting.value
    if _is_list(setting):
        names = list(getattr(job, name) or ())
        where = f"{name} of the job {job.id}"
        if job.raw.get(name) and entries_of(job.raw[name]) is None:
            raise LensError(f"{where} is not a list of names. Make it one first.")
        value = edited_list(names, seen.get(setting.key, spellable(names)), value, where)
    return cron.edited_fields(job, name, value)


def _stored(setting: Setting) -> Any:
    """An empty name removes its key. A key without a known kind is read as YAML would read it."""
    if setting.pattern:
        return None if setting.value == "" else setting.value
    import yaml

    return yaml.safe_load(setting.value)
