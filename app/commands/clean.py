"""`clean` and `run-script`."""

from typing import TYPE_CHECKING, Any

import click

from ..confirm import agreed, asks, carry_out, confirm_options, report, unchanged
from ..options import Command, Run, pass_run
from ..output import Column, Table, emit

if TYPE_CHECKING:
    from ...data.actions.plan import Plan
    from ...data.audit.audit import Audit, Figure

AREAS = ("sessions", "memory", "cron", "disk", "script")

hours_option = click.option(
    "--hours",
    type=float,
    metavar="N",
    help="A session is stale after so many idle hours. [default: 48]",
)


def start_audit(run: Run, hours: float | None) -> "Audit":
    from ...data.audit.audit import Audit

    if hours is not None and not 0 < hours < 1e9:
        raise click.BadParameter("it must be a number above 0.", param_hint="--hours")
    return Audit(run.profiles, hours or run.settings.stale_hours, run.warnings)


class Clean(Command):
    """Lets one --only take several targets."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            if words[-2:-1] == ["--only"] and not word.startswith("-") and word not in AREAS:
                words.append("--only")
            words.append(word)
        return super().parse_args(ctx, words)


@click.command(cls=Clean, example="clean sessions disk --dry-run")
@click.argument("areas", nargs=-1, type=click.Choice(AREAS, case_sensitive=False))
@click.option(
    "--only", multiple=True, metavar="TARGET...", help="Change just these sessions, jobs or paths."
)
@click.option("--chats", is_flag=True, help="Also close stale chats that nothing holds.")
@hours_option
@click.option("--reason", default="", metavar="TEXT", help="Why the named jobs are paused.")
@click.option("--resume", is_flag=True, help="Resume the named jobs.")
@confirm_options
@pass_run
def clean(
    run: Run,
    areas: tuple[str, ...],
    only: tuple[str, ...],
    chats: bool,
    hours: float | None,
    reason: str,
    resume: bool,
    yes: bool,
    dry_run: bool,
) -> None:
    """Close stale sessions, and clear out memory, jobs and files.

    By itself it plans what needs no judgement: stale sessions, exact duplicates in memory, and
    disk cruft. A job is paused only if --only names it. `undo` takes it all back.
    """
    from ...data.actions import cleanup
    from ...data.actions.plan import Plan

    if resume and not only:
        raise click.UsageError("--resume needs --only JOB.")
    audit = start_audit(run, hours)
    targets = {target.replace("\\", "/").removeprefix("./").rstrip("/") for target in only}
    choice = cleanup.Choice(targets or None)
    if "sessions" in areas:
        _require_stores(audit)
    planners = {
        "sessions": lambda: cleanup.plan_sessions(audit, choice, chats),
        "memory": lambda: cleanup.plan_memory(audit, choice),
        "cron": lambda: cleanup.plan_cron(audit, choice, reason, resume),
        "disk": lambda: cleanup.plan_disk(audit, choice),
        "script": lambda: _plan_script(
            run, audit, "script" in areas, targets, asks(run, yes, dry_run)
        ),
    }
    plans = [planners[area]() for area in AREAS if area in (areas or AREAS)]
    plan = Plan.merged(plans)
    _require_known(targets, plan)
    before = audit.figures() if plan.changes and not run.quiet else []
    outcome, shown = carry_out(run, plan, yes=yes, dry_run=dry_run)
    lines = (
        list(zip(before, audit.again().figures(), strict=True))
        if before and outcome.applied
        else []
    )
    figures = [
        {"area": a.area, "name": a.name, "before": a.value, "after": b.value} for a, b in lines
    ]
    report(run, plan, outcome, shown, {"report": figures}, [_comparison(lines)])


def _require_stores(audit: "Audit") -> None:
    """A profile that has never run has no store. Any other trouble ends the command."""
    from ...data.hermes.storage import session_count

    for profile in [p for p in audit.profiles if p.store.exists()] or audit.profiles:
        session_count(profile)


def _require_known(targets: set[str], plan: "Plan") -> None:
    from ...data.errors import LensError

    known = {change.target for change in plan.changes} | {held.target for held in plan.held}
    if unknown := sorted(targets - known):
        raise LensError(
            f"There is nothing to clean at {', '.join(unknown)}, so nothing was changed."
            " `hermes-lens audit` lists the targets."
        )


def _plan_script(run: Run, audit: "Audit", asked: bool, targets: set[str], asking: bool) -> "Plan":
    """A new job is the user's decision: by name, or in answer to the question."""
    from ...data.actions.plan import Held, Plan
    from ...data.actions.scripts import SWEEP_JOB, plan_sweep

    if SWEEP_JOB in targets or (asked and asking and not targets):
        return plan_sweep(run.home, list(audit.profiles))
    held = [Held(item.profile, item.target, item.why) for item in audit.script]
    if (asked or held) and all(job.id != SWEEP_JOB for job in audit.jobs[audit.profiles[0].name]):
        offer = f"a no_agent job can keep stale sessions closed; add it with --only {SWEEP_JOB}"
        held.append(Held(audit.profiles[0].name, SWEEP_JOB, offer))
    return Plan("", held=[] if targets else held)


def _comparison(lines: "list[tuple[Figure, Figure]]") -> Table[Any]:
    def side(heading: str, index: int) -> "Column[tuple[Figure, Figure]]":
        def bare(line: "tuple[Figure, Figure]") -> Any:
            return line[index].value

        return Column(heading, lambda line: str(line[index]), bare)

    names: list[Column[Any]] = [
        Column("area", lambda line: line[0].area),
        Column("what", lambda line: line[0].name),
    ]
    return Table("Self-audit report", [*names, side("before", 0), side("after", 1)], lines)


@click.command("run-script", cls=Command, example="run-script f71509d194f4")
@click.argument("job_id", metavar="[JOB]", required=False)
@click.option(
    "--timeout", type=click.IntRange(1, 86400), default=60, metavar="SECONDS", help="[default: 60]"
)
@confirm_options
@pass_run
def run_script(run: Run, job_id: str | None, timeout: int, yes: bool, dry_run: bool) -> None:
    """Run a job's script, or the export script, to see why it fails."""
    from ...data.actions.scripts import Script
    from ...data.errors import LensError
    from ...data.hermes.cron import read_jobs

    if job_id is None:
        script = Script.of(run.profiles[0], None)
    else:
        found = [(p, j) for p in run.profiles for j in read_jobs(p, run.warnings) if j.id == job_id]
        if len(found) != 1:
            raise LensError(f"{'Several jobs have' if found else 'No job has'} the id {job_id}.")
        script = Script.of(*found[0])
    payload = {"script": str(script.path), "ran": False, "status": None, "output": ""}
    if not agreed(run, script.warning, "Run it?", yes, dry_run):
        emit(run, payload, lambda: [script.warning, unchanged(run, True, asks(run, yes, dry_run))])
        return
    ran = script.run(timeout)
    emit(run, payload | {"ran": True} | vars(ran), lambda: [ran.shown, ran.ending])
    if ran.status != 0:
        click.get_current_context().exit(1)


COMMANDS = [clean, run_script]
