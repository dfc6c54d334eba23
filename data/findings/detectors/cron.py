"""Agent jobs that pay to fail, could be scripts, attach a large skill, or are sent every tool."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from statistics import median

from ...display import count, one_line, plural
from ...hermes.cron import Job
from ...hermes.lists import spellable
from ...hermes.schemas import mcp_server
from ...hermes.tool_sizes import likely_size, usual_sizes
from ...hermes.toolsets import NO_MCP, TOOLSETS, is_bundle, toolsets_for
from ...ledger.views import Scope
from ...replay.categories import BUILT_IN, MCP_SCHEMAS, SKILLS
from ..book import Book, Detector, Draft, Runs, Stake, parts_of
from ..steps import Steps
from ..tally import Waste
from ..wording import listed
from .heartbeat import is_heartbeat

FEWEST_RUNS, FEWEST_FAILURES, SAME_SHARE = 3, 2, 0.9
LARGE_SKILL = 2_000  # tokens
_LEAST_DROPPED = 0.3  # of the built-in schemas
_ATTACHED = "attached"
_NEVER_USED = "each call described tools that the job never uses"


def spot(steps: Steps) -> Iterator[Waste]:
    if not steps.replay.session.job:
        return
    for item in steps.transcript.items:
        label = steps.transcript.labels[item.label]
        if label.category == SKILLS and not label.tool and item.tokens >= LARGE_SKILL:
            note = f"the run opened with the whole of {label.subject}"
            yield Waste(
                kind=_ATTACHED,
                subject=label.subject,
                message=item.message,
                note=note,
                results=[item],
                items=[item],
            )


def report(book: Book) -> Iterator[Draft]:
    for runs in book.running_jobs:
        drafts = [*_failing(runs), *_scriptable(runs)]
        # Once it is paused or a script, its skills and tools no longer matter.
        yield from drafts[:1] or [*_attached(runs), *_unrestricted(book, runs)]
        yield from _detached(runs)
        yield from _narrowed(book, runs)


def _failing(runs: Runs) -> Iterator[Draft]:
    job = runs.job
    failed = {s.ref for s in takewhile(lambda s: not s.shape.answer, reversed(runs.history))}
    if job and job.last_status == "error" and len(failed) >= FEWEST_FAILURES:
        why = f"Its last {len(failed):,} runs called the model and ended without an answer."
        if error := one_line(job.last_error or "")[-160:]:
            why += f" The last error: {error}"
        yield Draft(
            subject=f"{runs.id} fails",
            title=f"Job {runs.name} keeps failing, and still costs tokens",
            why=why,
            stakes=[
                Stake(s, note="ended without an answer") for s in runs.sheets if s.ref in failed
            ],
            risk="low",
            risk_note="It will not run again until you resume it.",
            plan=[f"Pause it with {runs.command('pause')}.", "Fix the cause, then resume it."],
            prompt=f"The cron job {runs.name} ({runs.id}) keeps failing. Pause it, find the cause"
            " in its last outputs, and tell me what would fix it.",
            settings=runs.setting("enabled", "false"),
            remedy=f"Pause the failing job {runs.name}",
            is_fault=True,
            watch=Scope(job=runs.id),
        )


def _scriptable(runs: Runs) -> Iterator[Draft]:
    commands = Counter(sheet.shape.relays for sheet in runs.history if sheet.shape.relays)
    same = max(commands.values(), default=0)
    if same >= max(FEWEST_RUNS, SAME_SHARE * len(runs.history)) and not is_heartbeat(runs):
        yield Draft(
            subject=f"{runs.id} script",
            title=f"Job {runs.name} could be a script",
            why=f"In {same:,} of {len(runs.history):,} runs the model ran the same one command and"
            " passed on about what it printed. A `no_agent` job does that with no model.",
            stakes=[Stake(s, note="ran one command") for s in runs.sheets if s.shape.relays],
            risk="low",
            risk_note="You get the command's output as it is, with no model to put it in words.",
            plan=[
                "Put its command in a script under the home's scripts/ folder.",
                f"Run {runs.command('edit', '--script', 'NAME.sh', '--no-agent')}.",
            ],
            prompt=f"The cron job {runs.name} ({runs.id}) only runs one command. Put that command"
            " in a script and turn the job into a no_agent job that runs it.",
            watch=Scope(job=runs.id),
            grounds=runs.always,
        )


def _attached(runs: Runs) -> Iterator[Draft]:
    skills = runs.job.skills if runs.job else ()
    large = {
        skill: stakes
        for skill in skills
        if (stakes := _of_job(runs, _ATTACHED, skill.rpartition("/")[2]))
    }
    if large:
        stakes = [stake for group in large.values() for stake in group]
        size = sum(max(part.size for part in parts_of(group)) for group in large.values())
        names = listed(list(large), 3)
        kept = spellable(skill for skill in skills if skill not in large)
        removals = [word for skill in large for word in ("--remove-skill", skill)]
        yield Draft(
            subject=f"{runs.id} skills",
            title=f"Job {runs.name} attaches {count(size, True)} tokens of {names}",
            why="The whole text is sent with every call of every run. A job seldom needs more"
            " than a few lines of a skill, and those can go in its prompt.",
            stakes=stakes,
            risk="medium",
            risk_note="The job loses whatever you do not copy into its prompt.",
            plan=[
                "Copy the lines that the job needs into its prompt.",
                f"Run {runs.command('edit', *removals)}.",
            ],
            prompt=f"The cron job {runs.name} ({runs.id}) attaches {names}. Copy only the lines"
            " that it needs into its prompt, then detach what you copied from.",
            settings=runs.setting("skills", f"[{', '.join(kept)}]"),
            remedy=f"Take {names} off the job {runs.name}",
            watch=Scope(job=runs.id),
        )


def _detached(runs: Runs) -> Iterator[Draft]:
    """The large skills that its earlier runs carried, and that it no longer has."""
    kept = {skill.rpartition("/")[2] for skill in runs.job.skills} if runs.job else None
    keys = {key for sheet in runs.sheets for key in sheet.parts if key[0] == _ATTACHED}
    if kept is not None and (gone := sorted(skill for _, skill in keys if skill not in kept)):
        stakes = [stake for skill in gone for stake in _of_job(runs, _ATTACHED, skill)]
        title = f"Job {runs.name} attached {listed(gone, 3)}"
        yield _seen_to(runs, "detached", title, stakes, "The job no longer has it.")


def _narrowed(book: Book, runs: Runs) -> Iterator[Draft]:
    """The tools that its earlier runs were sent, and that it no longer has."""
    chosen = runs.job.terms.enabled_toolsets if runs.job else ()
    earlier = [s for s in runs.sheets if s.terms and s.terms.enabled_toolsets != chosen]
    if not (chosen and earlier) or any(map(is_bundle, chosen)):
        return
    runs, configured = runs._replace(sheets=earlier), set(book.config.mcp_servers)
    servers = {name for name in configured if name in chosen or f"mcp-{name}" in chosen}
    if book.release.jobs_keep_mcp and not servers and NO_MCP not in chosen:
        servers = configured
    stakes = _needless_built_in(runs, _size_of(book, [n for n in chosen if n in TOOLSETS]))
    stakes += _needless_servers(book, runs, servers)
    title = f"Job {runs.name} was sent tools that it does not need"
    yield _seen_to(runs, "tools", title, stakes, "Its tools have been chosen since.")


def _seen_to(runs: Runs, subject: str, title: str, stakes: list[Stake], how: str) -> Draft:
    return Draft(
        subject=f"{runs.id} {subject}",
        title=title,
        why="They were sent with every call of its earlier runs.",
        stakes=stakes,
        risk="none",
        risk_note="",
        plan=[],
        prompt="",
        watch=Scope(job=runs.id),
        fixed=how,
    )


def _size_of(book: Book, toolsets: list[str]) -> int:
    sizes = usual_sizes(book.config, book.release) | book.context.tool_sets.largest_sizes[0]
    return likely_size(toolsets, sizes)


def _gets_every_tool(book: Book, job: Job | None) -> bool:
    if book.config.names("platform_toolsets.cron"):
        return False
    return job is not None and not job.enabled_toolsets


def _unrestricted(book: Book, runs: Runs) -> Iterator[Draft]:
    if not _gets_every_tool(book, runs.job) or len(runs.history) < FEWEST_RUNS:
        return
    called = frozenset[str]().union(*{sheet.shape.tools for sheet in runs.history})
    configured = list(book.config.mcp_servers)
    servers = {mcp_server(tool, configured) for tool in called} - {""}
    toolsets = toolsets_for(tool for tool in called if not mcp_server(tool, configured))
    if toolsets is None:
        return  # it calls a tool that we cannot place
    toolsets = toolsets or ["file"]  # an empty list would mean all of them
    kept = _size_of(book, toolsets)
    if not (stakes := _needless_built_in(runs, kept)):
        return
    sent = median(stake.sheet.built_in for stake in stakes)
    stakes += _needless_servers(book, runs, servers)
    wanted = [*toolsets, *sorted(servers)]
    if book.release.jobs_keep_mcp and configured and not servers:
        wanted.append(NO_MCP)
    names = f"[{', '.join(wanted)}]"
    used = f"only {listed(sorted(called), 2)}" if called else "none"
    yield Draft(
        subject=f"{runs.id} tools",
        title=f"Job {runs.name} is sent every tool, and uses {used}",
        why=f"Each of its calls sends {count(sent, True)} tokens that describe built-in tools."
        f" What it used in {plural(len(runs.history), 'run')} needs {count(kept, True)}.",
        stakes=stakes,
        risk="low",
        risk_note="A run that needs another tool will not have it.",
        plan=[f"In cron/jobs.json, give it the enabled_toolsets {names}."],
        prompt=f"Set enabled_toolsets of the cron job {runs.name} ({runs.id}) to {names}, and"
        " change nothing else.",
        settings=runs.setting("enabled_toolsets", names),
        remedy=f"Give the job {runs.name} only the tools it uses",
        watch=Scope(job=runs.id),
        grounds=runs.always,
    )


def _needless_built_in(runs: Runs, kept: float) -> list[Stake]:
    """Of the runs that were sent far more than `kept` tokens of built-in tools."""
    stakes = _of_job(runs, *BUILT_IN[:2])
    for stake in stakes:
        stake.share, stake.note = 1 - kept / (stake.sheet.built_in or 1), _NEVER_USED
    return [stake for stake in stakes if stake.share >= _LEAST_DROPPED]


def _needless_servers(book: Book, runs: Runs, called: set[str]) -> list[Stake]:
    return [
        Stake(stake.sheet, stake.part, note=_NEVER_USED)
        for server in book.subjects(MCP_SCHEMAS)
        if server not in called
        for stake in _of_job(runs, MCP_SCHEMAS, server)
    ]


def _of_job(runs: Runs, kind: str, subject: str) -> list[Stake]:
    key = kind, subject
    return [Stake(s, key) for s in runs.sheets if not s.is_delegate and key in s.parts]


DETECTOR = Detector("cron", version=1, report=report, spot=spot)
