"""The demo's scheduled jobs: their runs, their outputs and `jobs.json`."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ..clock import DAY, HOUR
from .material import terminal
from .provider import MINI, OPUS, SONNET, DemoModel
from .session import DemoSession
from .store import DemoStore, Record
from .tools import TOOLSETS

KEPT_OUTPUTS = 16
_PREAMBLE = (
    "[IMPORTANT: You are running as a scheduled cron job. Your answer is delivered for you."
    " With nothing to report, answer [SILENT].]\n\n"
)
_DIGEST = "Sum up yesterday's orders, errors and open pull requests in five lines."


@dataclass(frozen=True)
class DemoJob:
    id: str
    name: str
    every_hours: int
    prompt: str = ""
    commands: tuple[str, ...] = ()
    says: str = ""  # `{n}` is a figure that changes from run to run
    model: DemoModel | None = None  # None for a script that calls no model
    script: str | None = None
    skill: str | None = None
    toolsets: tuple[str, ...] | None = None
    context_from: str | None = None
    days: tuple[int, int] = (33, 0)  # its first and last run, in days ago
    error: str | None = None


_ORPHAN = DemoJob("5be0c1d7a942", "uptime ping", 24, says="Up.", script="ping.sh", days=(30, 25))
_JOBS = (
    DemoJob(
        "3f9a1c7e52b0",
        "inbox check",
        2,
        "Check whether anything in the support inbox needs my attention.",
        ("support-inbox list --unread",),
        "[SILENT]",
        OPUS,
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
        "1d8c37b9e0f4", "sales figures", 24, says="{n} sales.", script="sales.sh", days=(33, 21)
    ),
    DemoJob(
        "a05f82c4197d", "session export", 1, says="Exported.", script="hermes-session-export.py"
    ),
)


def run_jobs(store: DemoStore) -> None:
    _run_all(store, _ORPHAN)
    jobs = [_entry(job, _run_all(store, job)) for job in _JOBS]
    store.write("cron/jobs.json", {"jobs": jobs, "updated_at": _iso(store.now)})


def _run_all(store: DemoStore, job: DemoJob) -> list[float]:
    first, last = store.moment(job.days[0], 7), store.now - job.days[1] * DAY - 120
    first += store.chance.randrange(1800)
    times = [float(at) for at in range(int(first), int(last), job.every_hours * HOUR)]
    for at in times if job.model else times[-KEPT_OUTPUTS:]:
        failed = job.error and at in times[-8:]
        answer = job.says.format(n=store.chance.randint(120, 480))
        if job.model:
            _run_agent(store, job, job.model, at, None if failed else answer)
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
    store: DemoStore, job: DemoJob, model: DemoModel, at: float, answer: str | None
) -> None:
    moment = datetime.fromtimestamp(at)
    session = DemoSession(
        store,
        at,
        f"{job.name} · {moment:%b %d %H:%M}",
        source="cron",
        model=model,
        toolsets=job.toolsets or tuple(name for name in TOOLSETS if name != "cronjob"),
        id=f"cron_{job.id}_{moment:%Y%m%d_%H%M%S}",
    )
    request = _PREAMBLE + job.prompt
    session.user(request, job.skill)
    if job.skill:
        store.skill_uses[job.skill] += 1
    for command in job.commands:
        output = "0 unread" if answer == "[SILENT]" else answer
        result = terminal(output) if output else terminal(str(job.error), 1)
        session.tool("terminal", result, command=command)
    if answer:
        session.answer(answer)
    session.end("cron_complete")


def _entry(job: DemoJob, times: list[float]) -> Record:
    minutes, paused = job.every_hours * 60, job.days[1] > 0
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
