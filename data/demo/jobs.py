"""The demo's scheduled jobs: their runs, their outputs and `jobs.json`."""

import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ..clock import DAY, HOUR
from ..files import read_json
from ..hermes.cron import JOBS_FILE, jobs_in
from ..hermes.home import Profile
from ..hermes.schedule import runs_a_day
from .material import long_output, terminal
from .provider import MINI, MODELS, OPUS, SONNET, DemoModel
from .session import DemoSession
from .store import DemoStore, Record
from .tools import TOOLSETS

KEPT_OUTPUTS = 16
_RETRIES = 85  # of a run that is stuck; Hermes ends a turn at 90 calls
_PREAMBLE = (
    "[IMPORTANT: You are running as a scheduled cron job. Your answer is delivered for you."
    " With nothing to report, answer [SILENT].]\n\n"
)
_DIGEST = "Sum up yesterday's orders, errors and open pull requests in five lines."


@dataclass(frozen=True)
class DemoJob:
    id: str
    name: str
    every_hours: float
    prompt: str = ""
    commands: tuple[str, ...] = ()
    says: str = ""  # `{n}` is a figure that changes from run to run
    model: DemoModel | None = None  # None for a script that calls no model
    script: str | None = None
    skill: str | None = None
    toolsets: tuple[str, ...] | None = None
    context_from: str | None = None
    days: tuple[int, int] = (61, 0)  # its first and last run, in days ago
    error: str | None = None
    sped_up: tuple[int, float] | None = None  # so many days ago, from every so many hours
    stuck: tuple[int, ...] = ()  # the runs that repeat one command, counted back from the last


_ORPHAN = DemoJob("5be0c1d7a942", "uptime ping", 24, says="Up.", script="ping.sh", days=(30, 25))
_JOBS = (
    DemoJob(
        "3f9a1c7e52b0",
        "inbox check",
        0.5,
        "Check whether anything in the support inbox needs my attention.",
        ("support-inbox list --unread",),
        "[SILENT]",
        OPUS,
        sped_up=(10, 12),
    ),
    DemoJob(
        "58d3a7c90b2f",
        "stock sync",
        24,
        "Copy the warehouse's stock levels into the shop, and tell me what changed.",
        ("shopctl stock sync --verbose",),
        "Stock is in step: {n} products changed, and none has run out.",
        OPUS,
        toolsets=("terminal",),
        stuck=(-4, -3),
    ),
    DemoJob(
        "b81d44f09c6e",
        "morning digest",
        24,
        _DIGEST,
        ("shopctl orders --yesterday", "shopctl errors --yesterday", "gh pr list"),
        "{n} orders came in yesterday. Errors are at their usual level; two pull requests wait.",
        SONNET,
        skill="digest-style",
    ),
    DemoJob(
        "c47e9b2a6d13",
        "morning summary",
        24,
        _DIGEST,
        ("shopctl orders --yesterday", "gh pr list"),
        "Yesterday brought {n} orders and no unusual errors. Two pull requests are open.",
        MINI,
        skill="digest-style",
        toolsets=("terminal",),
        days=(9, 0),
    ),
    DemoJob(
        "7c20e5ab31f8",
        "disk space",
        12,
        "Run `df -h /var/lib/postgresql` and send me its output.",
        ("df -h /var/lib/postgresql",),
        "/var/lib/postgresql has {n} GB free.",
        SONNET,
    ),
    DemoJob(
        "e6053d8f74a1",
        "dependency report",
        24,
        "List the dependencies that have a security advisory.",
        ("pip-audit --format json", "pnpm audit --json"),
        "{n} packages were checked, and one has an advisory.",
        SONNET,
        days=(20, 0),
        error="ConnectionError: Connection refused (localhost:4873)",
    ),
    DemoJob(
        "92ab6f10de57",
        "release notes",
        168,
        "Write this week's release notes and post them to Mastodon.",
        ("git log --since=1.week --oneline", "shopctl flags --changed"),
        "This week's {n} commits bring faster search and clearer refund emails.",
        MINI,
        toolsets=("terminal",),
        context_from="1d8c37b9e0f4",
    ),
    DemoJob(
        "1d8c37b9e0f4", "sales figures", 24, says="{n} sales.", script="sales.sh", days=(61, 21)
    ),
    DemoJob(
        "a05f82c4197d", "session export", 1, says="Exported.", script="hermes-session-export.py"
    ),
)


def run_jobs(store: DemoStore) -> None:
    _run_all(store, _ORPHAN, _times(store, _ORPHAN))
    jobs = [_entry(job, _run_all(store, job, _times(store, job))) for job in _JOBS]
    store.write(JOBS_FILE, {"jobs": jobs, "updated_at": _iso(store.now)})


def run_jobs_on(store: DemoStore, profile: Profile, since: float) -> None:
    """Runs the demo's jobs from then until now, as `jobs.json` has them by now."""
    path, known = profile.path / JOBS_FILE, {job.id: job for job in _JOBS}
    document = read_json(path)
    for stored in jobs_in(document, path, []):
        job, daily = known.get(stored.id), runs_a_day(stored.schedule)
        if not (job and daily and stored.enabled):
            continue
        toolsets = tuple(name for name in stored.enabled_toolsets or () if name in TOOLSETS)
        model = MODELS.get(stored.model or "", OPUS) if stored.agent else None
        job = replace(job, toolsets=toolsets, model=model, stuck=())
        if times := _every(24 / daily, since + 600, store.now - 120):
            _run_all(store, job, times)
            stored.raw["last_run_at"] = _iso(times[-1])
            stored.raw["next_run_at"] = _iso(times[-1] + DAY / daily)
    store.write(JOBS_FILE, document, store.now)


def _every(hours: float, first: float, last: float) -> list[float]:
    """A run is named by its local time, so none is made in the hour that the clocks repeat."""
    times = range(int(first), int(last), round(hours * HOUR))
    return [float(at) for at in times if not datetime.fromtimestamp(at).fold]


def _times(store: DemoStore, job: DemoJob) -> list[float]:
    first, last = store.moment(job.days[0], 7), store.now - job.days[1] * DAY - 120
    first += store.chance.randrange(1800)
    if not job.sped_up:
        return _every(job.every_hours, first, last)
    days_ago, hours = job.sped_up
    change = first + (job.days[0] - days_ago) * DAY
    return _every(hours, first, change) + _every(job.every_hours, change, last)


def _run_all(store: DemoStore, job: DemoJob, times: list[float]) -> list[float]:
    stuck = {times[back] for back in job.stuck}
    for at in times if job.model else times[-KEPT_OUTPUTS:]:
        failed = job.error and at in times[-8:]
        answer = job.says.format(n=store.chance.randint(120, 480))
        if job.model:
            _run_agent(store, job, job.model, at, None if failed else answer, at in stuck)
        if at in times[-KEPT_OUTPUTS:]:
            moment = datetime.fromtimestamp(at)
            outcome = f"## Error\n\n{job.error}" if failed else f"## Response\n\n{answer}"
            body = f"## Prompt\n\n{job.prompt}\n\n{outcome}" if job.model else f"---\n\n{answer}"
            text = (
                f"# Cron Job: {job.name}{' (FAILED)' if failed else ''}\n\n**Job ID:** {job.id}\n"
                f"**Run Time:** {moment:%Y-%m-%d %H:%M:%S}\n\n{body}\n"
            )
            store.write(f"cron/output/{job.id}/{moment:%Y-%m-%d_%H-%M-%S}.md", text, at)
    return times


def _run_agent(
    store: DemoStore, job: DemoJob, model: DemoModel, at: float, answer: str | None, is_stuck: bool
) -> None:
    moment = datetime.fromtimestamp(at)
    session = DemoSession(
        store,
        at,
        f"{job.name} · {moment:%b %d %H:%M}",
        source="cron",
        model=model,
        toolsets=job.toolsets or tuple(name for name in store.setup.toolsets if name != "cronjob"),
        id=f"cron_{job.id}_{moment:%Y%m%d_%H%M%S}",
    )
    request = _PREAMBLE + job.prompt
    session.user(request, job.skill)
    if job.skill:
        store.skill_uses[job.skill] += 1
    if is_stuck:
        log = long_output("log", 4_500, random.Random(at))
        for _ in range(_RETRIES):
            result = terminal(f"{log}\nERROR: the warehouse is locked; try again", 1)
            session.tool("terminal", result, command=job.commands[0])
    for command in job.commands:
        output = "0 unread" if answer == "[SILENT]" else answer
        result = terminal(output) if output else terminal(str(job.error), 1)
        session.tool("terminal", result, command=command)
    if answer:
        session.answer(answer)
    session.end("cron_complete")


def _entry(job: DemoJob, times: list[float]) -> Record:
    minutes, paused = round(job.every_hours * 60), job.days[1] > 0
    return {
        "id": job.id,
        "name": job.name,
        "prompt": job.prompt,
        "skills": [job.skill] if job.skill else [],
        "skill": job.skill,
        "model": job.model.name if job.model else None,
        "script": job.script,
        "no_agent": not job.model,
        "context_from": [job.context_from] if job.context_from else None,
        "schedule": {"kind": "interval", "minutes": minutes, "display": f"every {minutes}m"},
        "schedule_display": f"every {minutes}m",
        "repeat": {"times": None, "completed": len(times)},
        "enabled": not paused,
        "state": "paused" if paused else "scheduled",
        "paused_at": _iso(times[-1] + HOUR) if paused else None,
        "paused_reason": None,
        "created_at": _iso(times[0] - HOUR),
        "next_run_at": _iso(times[-1] + minutes * 60),
        "last_run_at": _iso(times[-1]),
        "last_status": "error" if job.error else "ok",
        "last_error": job.error,
        "deliver": "telegram" if job.model else "local",
        "enabled_toolsets": job.toolsets,
    }


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat()
