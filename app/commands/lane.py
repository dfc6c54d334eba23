"""`lane create`, `lane list` and `lane run`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ...data.display import money
from ...data.results import LensError
from ...data.results.bill import Scope, SessionRef, ShownRow
from ...data.results.lanes import EDITING_TURNS, LANE_OF, LANES, READING_TURNS, Errand, LaneSpend
from ..blocks import Block, TextColumn, TextTable, Verbatim
from ..confirm import confirm, confirm_options
from ..options import Group, pass_run, timeout_option
from ..output import emit
from ..run import Run


@click.group(cls=Group, example="lane run review --repo .")
def lane() -> None:
    """Send small, well-defined tasks to a cheap model.

    A lane is a separate Hermes profile that runs on that model, with few tools.
    """


def _name(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and (len(value.split()) != 1 or not value.isprintable()):
        raise click.BadParameter("it must be one word.")
    return value and value.strip()


@lane.command(example="lane create code-review --model openai/gpt-5.4-mini")
@click.argument("name", type=click.Choice(LANES))
@click.option(
    "--model", required=True, callback=_name, help="The lane's model, as its provider spells it."
)
@click.option(
    "--provider",
    callback=_name,
    help="The provider of that model. [default: that of the main model]",
)
@click.option(
    "--no-skills",
    is_flag=True,
    help="Start with an empty profile, without copies of the config, keys and skills.",
)
@confirm_options()
@pass_run
def create(run: Run, name: str, model: str, provider: str | None, no_skills: bool) -> None:
    """Create a lane's profile, as a copy of the default profile or of the one in --profile."""
    plan = run.lens.plan_lane(name, model, provider, clone=not no_skills)
    kind = next(kind for kind, lane in LANE_OF.items() if lane == name)
    hint = f"Try it with `hermes-lens lane run {kind} --help`. The first run tests the model id."
    confirm(run, plan, afterwards=[hint])


@lane.command("list", example="lane list --since 7d")
@pass_run
def list_lanes(run: Run) -> None:
    """Show what each lane spent, and what the same tokens would cost on the main model."""
    run.home.require_one()
    names = [profile.name for profile in run.profiles if profile.name in LANES]
    spends = [run.read().lane_spend(replace(run.scope, profile=name)) for name in names]
    empty = "No lane yet. Make one with `hermes-lens lane create`."
    table = replace(_table(f"Lanes, {run.window.label}", spends), empty=empty)
    emit(run, {"lanes": [spend.as_json() for spend in spends]}, [table])


@lane.command("run", example='lane run fix --repo . "Correct the typo in the login form"')
@click.argument("kind", type=click.Choice(list(LANE_OF)))
@click.argument("task", default="")
@click.option(
    "--repo",
    required=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The repository, or a folder of it.",
)
@click.option("--log", type=click.Path(path_type=Path), help="For `log`: the file to read.")
@click.option(
    "--base", metavar="REF", help="For `review` and `pr`: the branch to compare with, such as main."
)
@click.option(
    "--max-turns",
    type=click.IntRange(1, 90),
    metavar="N",
    help=f"The most turns that the lane's model may take. [default: {EDITING_TURNS} for `fix`, else"
    f" {READING_TURNS}]",
)
@timeout_option(600, "How long to wait for the lane's answer.")
@confirm_options("Apply a fix without asking.", "Show what would be sent, and send nothing.")
@pass_run
def run_lane(
    run: Run,
    kind: str,
    task: str,
    repo: Path,
    log: Path | None,
    base: str | None,
    max_turns: int | None,
    timeout: int,
) -> None:
    """Have a lane review changes, explain a log, draft a pull request, or make a small fix.

    TASK says what you want, and `fix` requires it. This calls the lane's provider, so it costs
    money. A fix is made in a copy, and reaches your files only after a preview.
    """
    errand = Errand(kind, task.strip(), repo, log, base)
    _check_usage(run, errand)
    with run.lens.lane_assignment(errand) as work:
        payload: dict[str, Any] = {"lane": work.lane.name, "cut": work.brief.cuts}
        if run.dry_run:
            prompt = work.brief.prompt
            emit(run, payload | {"prompt": prompt}, [Verbatim(prompt), *work.brief.cuts])
            return
        answer = run.lens.run_lane(work, max_turns, timeout)
        plan = work.workspace.plan() if work.workspace else None

    session = SessionRef(work.lane.name, answer.session or "")
    try:
        spends = [run.read().lane_spend(Scope(profile=session.profile, session=session))]
    except LensError as error:  # the answer is paid for, so it is shown all the same
        run.warnings.append(f"The run's cost is not known. {error}")
        spends = []
    payload |= {"session": answer.session, "report": answer.text}
    payload["spend"] = spends[0].as_json() if spends else None

    said = Verbatim(answer.text or "The worker gave no report.")
    blocks: list[Block] = [said, *work.brief.cuts, _table("This run", spends)]
    if not (plan and run.json):  # the report comes before the question
        emit(run, payload, blocks, attention=[said])
    if plan:
        click.echo(err=True)
        confirm(run, plan, extra=payload)


def _check_usage(run: Run, errand: Errand) -> None:
    kind = errand.kind
    if (kind == "log") != bool(errand.log):
        raise click.UsageError("`lane run log` needs --log FILE, and no other kind takes it.")
    if kind == "fix" and not errand.task:
        raise click.UsageError("Say what to fix: TASK is missing.")
    if errand.base and kind not in ("review", "pr"):
        raise click.UsageError("--base is for `review` and `pr`.")
    if run.profile and run.profiles[0].name != LANE_OF[kind]:
        raise click.UsageError(
            f"`lane run {kind}` works in the profile {LANE_OF[kind]}, not in {run.profile}."
            " Leave out --profile."
        )
    if run.read_only and not run.dry_run:
        raise LensError(
            "--read-only allows no run, because Hermes would store its session. Add --dry-run to"
            " see what would be sent."
        )


def _table(title: str, spends: list[LaneSpend]) -> TextTable[LaneSpend]:
    columns: list[TextColumn[LaneSpend]] = [
        TextColumn("lane", lambda s: s.lane),
        TextColumn("model", lambda s: s.model),
        TextColumn("runs", lambda s: f"{s.totals.sessions:,}", lambda s: s.totals.sessions),
        TextColumn("tokens", lambda s: ShownRow(s.totals).tokens, lambda s: s.totals.tokens),
        TextColumn("cost", lambda s: ShownRow(s.totals).cost, lambda s: s.totals.usd),
        TextColumn("on the main model", lambda s: money(s.main_usd, True), lambda s: s.main_usd),
    ]
    return TextTable(title, columns, spends)
