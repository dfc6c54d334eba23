"""What the config said when a session was first seen. The archive makes that last."""

from collections.abc import Collection

from msgspec.structs import replace

from ... import clock
from ...archive.archive import Archive
from ...hermes.billing import configured_by
from ...hermes.config import Config
from ...hermes.cron import read_jobs
from ...hermes.home import Profile
from ...hermes.records import Configured
from ...hermes.values import read_time
from .archiving import archived_name, warned
from .scanning import Scan


def configs_of(
    archive: Archive, scan: Scan, sessions: Collection[str], warnings: list[str]
) -> dict[str, Configured]:
    """Today's config stands for those that are new, and for all if the archive has failed."""
    if not sessions:
        return {}
    profile = scan.profile
    name, kept = archived_name(archive.home, profile), dict[str, Configured]()
    with warned(warnings):
        kept = archive.configs(name, sessions)
    if len(kept) == len(sessions):
        return kept
    config = Config.read(profile, [])  # whoever reads the context warns of it
    today, written = configured_by(config), _written_at(config)
    new = {id: today for id in sessions if id not in kept}
    if older := [id for id in new if (read_time(scan.rows[id].started_at) or 0) < written]:
        last_seen = None
        with warned(warnings):
            last_seen = archive.first_config(name, reversed(scan.rows))
        new |= dict.fromkeys(older, _before_edit(today, last_seen, written))
    _add_jobs(new, scan)
    with warned(warnings):
        archive.add_configs(name, new)
    return kept | new


def names_ever(
    archive: Archive, profile: Profile, warnings: list[str]
) -> tuple[set[str], dict[str, str]]:
    """Those that the archive has kept: of MCP servers, and of cron jobs by their ids."""
    configs = []
    with warned(warnings):
        configs = archive.all_configs(archived_name(archive.home, profile))
    servers = {name for config in configs for name in config.mcp_servers or ()}
    return servers, {id: name for config in configs for id, name in config.job_names.items()}


def _add_jobs(configs: dict[str, Configured], scan: Scan) -> None:
    jobs = {job.id: (job.name, job.terms) for job in read_jobs(scan.profile, [])}
    shared: dict[tuple[str, int], Configured] = {}  # a job's thousands of runs share one
    for session, config in dict(configs).items() if jobs else ():
        if (job := scan.job_of(session)) and job in jobs:
            if (key := (job, id(config))) not in shared:
                name, terms = jobs[job]
                shared[key] = replace(config, job_names={job: name}, job=terms)
            configs[session] = shared[key]


def _before_edit(today: Configured, last_seen: Configured | None, written: float) -> Configured:
    """For a session that is older than the config's last edit."""
    if last_seen is None:
        return replace(today, is_later=True)
    if written > clock.now():  # the file's time is from another clock
        return today
    return replace(
        today,
        memory_nudge=last_seen.memory_nudge,
        skill_nudge=last_seen.skill_nudge,
        mcp_servers=last_seen.mcp_servers,
        disabled_toolsets=last_seen.disabled_toolsets,
    )


def _written_at(config: Config) -> float:
    try:
        return config.path.stat().st_mtime
    except OSError:
        return 0
