"""`plan`: the fewest, safest changes that reach a target."""

from collections.abc import Iterator

import click

from ...data.display import plural
from ...data.results.changes import Plan
from ...data.results.findings import spell_saving
from ...data.results.planning import (
    RISKS,
    BadTarget,
    PlanStep,
    Risk,
    SavingPlan,
    ShownCheck,
    ShownPlan,
    Target,
)
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..confirm import confirm, confirm_options
from ..options import Command, pass_run
from ..run import Run

_TRACKED = "After some use, run `hermes-lens plan` again to see how much it really saved."
_ONE_AT_A_TIME = "A plan is applied to one home at a time: run `hermes-lens plan --home DIR`."


def _target(context: click.Context, option: click.Parameter, text: str | None) -> Target | None:
    try:
        return None if text is None else Target.parse(text)
    except BadTarget as error:
        raise click.BadParameter(str(error)) from error


@click.command(cls=Command, example="plan --target 40% --dry-run")
@click.option(
    "--target",
    metavar="30%|$N",
    callback=_target,
    help="How much of the window's bill to save, as a share or in dollars. Without it, the plan"
    " takes every step that is worth taking.",
)
@click.option(
    "--risk",
    type=click.Choice(RISKS, case_sensitive=False),
    default="medium",
    show_default=True,
    help="The highest risk that a step may have.",
)
@confirm_options(also_looks=True)
@pass_run
def plan(run: Run, target: Target | None, risk: Risk) -> None:
    """Find the fewest, safest changes that reach a target, and make them after a preview.

    They are applied together, and one `hermes-lens undo` reverses them all. Run it again after some
    use to check the predicted saving against the real one.
    """
    if run.yes and not run.dry_run:
        run.home.require_one()
    lens = run.read(for_findings=True)
    try:
        saving = lens.planner(run.scope).plan(target, risk)
    except BadTarget as error:
        raise click.UsageError(str(error)) from error
    checks = list(map(ShownCheck, lens.checked_plans()))
    payload = {"window": run.window.label, **ShownPlan(saving).as_json(), "unread": lens.unread()}
    payload |= {"tracked": [check.as_json() for check in checks]}
    if saving.steps:
        payload |= run.caution(lens.misfit(run.scope))
    opening = ["\n  ".join([check.verdict, *check.lines]) for check in checks[:1]]
    shown = [*opening, *_blocks(run, saving)]
    if run.home.is_several:
        confirm(run, Plan(""), payload, opening=[*shown, _ONE_AT_A_TIME] if saving.steps else shown)
    else:
        confirm(run, lens.plan_steps(saving), payload, [_TRACKED], shown)


def _blocks(run: Run, saving: SavingPlan) -> Iterator[Block]:
    shown, headline = ShownPlan(saving), run.lens.headline(run.scope)
    lines = [rows.opening(run, headline)]
    if saving.steps:
        steps = plural(len(saving.steps), "step")
        bill = "the whole bill" if headline.more else "the bill"
        lines.append(
            f"{steps} would have taken {bill} {shown.before_and_after}. At this window's rate of"
            f" use, that saves {shown.words(saving.per_month)} a month."
        )
    yield "\n".join([*lines, shown.verdict]).strip()
    if saving.steps or run.csv:
        yield _table(run, saving)
    if saving.steps:
        costs = (f"{n}. {step.finding.risk_note}" for n, step in enumerate(saving.steps, 1))
        yield "\n".join(["What you give up", *costs])
    if beyond := list(shown.beyond):
        yield "\n".join(beyond)


def _table(run: Run, saving: SavingPlan) -> TextTable[PlanStep]:
    measure, numbers = (
        saving.measure,
        {step.finding.id: n for n, step in enumerate(saving.steps, 1)},
    )
    columns: list[TextColumn[PlanStep]] = [
        TextColumn("step", lambda step: str(numbers[step.finding.id])),
        TextColumn(
            "adds",
            lambda step: spell_saving(step.saving, measure),
            lambda step: measure.amount(step.saving),
        ).headed("saves"),
        TextColumn("risk", lambda step: step.finding.risk),
        TextColumn("finding", lambda step: step.finding.id, spare=True),
    ]
    if run.csv or len({step.finding.profile for step in saving.steps}) > 1:
        columns.append(TextColumn("profile", lambda step: step.finding.profile))
    columns.append(TextColumn("change", lambda step: step.finding.change))
    return TextTable("Each step saves this much on top of those before it", columns, saving.steps)
