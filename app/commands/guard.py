"""`guard`: caps on spend, tried on your history and enforced by the plugin."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from ...data.display import iso_time, moment, percent, plural, shortened
from ...data.results.bill import MONEY, ShownRow
from ...data.results.guard import GuardStatus, PastStop, ProfileGuard, Rule, Stop, Trial
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..confirm import command_line, confirm, confirm_options
from ..options import Group, pass_run
from ..output import emit
from ..plugin_files import plugin_files
from ..run import Run

_SHOWN_STOPS = 20
_of_job = click.option(
    "--job", metavar="JOB", help="Only for this cron job, given by its id or name."
)


@click.group(cls=Group, example="guard try session_usd=5 repeats=10")
def guard() -> None:
    """Cap spending with a Hermes plugin that warns, or stops the agent, when a cap is reached.

    Each cap is in dollars or in tokens. `session_usd` and `session_tokens` cap one session,
    `run_usd` and `run_tokens` one cron run, `daily_usd` and `daily_tokens` one day, and
    `unattended_usd` and `unattended_tokens` what is spent since you last wrote. `repeats` caps
    identical tool calls in a row. `mode=warn` only warns, and `mode=stop` ends the turn.

    Start with `guard try`, then use `guard set` and `guard install`.
    """


@guard.command("try", example="guard try daily_usd=10 --since 90d")
@click.argument("settings", metavar="[RULE=VALUE]...", nargs=-1)
@_of_job
@pass_run
def try_rules(run: Run, settings: tuple[str, ...], job: str | None) -> None:
    """Show what these rules would have stopped in your history, and what that would have saved.

    Without rules, it proposes some. It changes nothing. `hermes-lens guard --help` lists the rules.
    """
    trial = run.read().try_rules(settings, run.scope, job)
    run.warnings += trial.notes
    payload = {
        "rules": [rule._asdict() for rule in trial.rules],
        "proposed": trial.is_proposal,
        "stops": list(map(_stop_json, trial.stops)),
        "saved": rows.row_json(trial.saved),
        "bill": rows.row_json(trial.bill) | {"name": "bill"},
    }
    emit(run, payload, _trial_blocks(run, trial, job))


def _stop_json(stop: Stop) -> dict[str, Any]:
    return rows.row_json(stop.saved) | {
        "name": stop.title or stop.ref.id,
        "profile": stop.ref.profile,
        "session": stop.ref.id,
        "rule": stop.breach.rule.name,
        "at": iso_time(stop.at),
        "spent": stop.breach.spent,
        "stopped_in": stop.stopped_in.id,
        "call": stop.call,
        "turns": stop.turns,
    }


def _trial_blocks(run: Run, trial: Trial, job: str | None) -> Iterator[Block]:
    if not trial.rules:
        example = "daily_usd=10" if trial.measure is MONEY else "daily_tokens=20M"
        yield (
            f"{run.covers}: no rule is proposed, because nothing stands out from typical use or"
            " there is too little history. Try your own, such as `hermes-lens guard try"
            f" {example}`."
        )
        return
    measure, named = trial.measure.suited_to(trial.bill), ", ".join(map(str, trial.rules))
    if trial.is_proposal:
        yield f"Proposed: {named}. Each spending cap is at least twice what typical work used."
    if not trial.stops:
        yield f"{run.covers}: {named} would have stopped nothing."
        return
    saved = measure.with_unit(measure.show(trial.saved))
    share = percent(measure.of(trial.saved), measure.of(trial.bill), True)
    yield f"{run.covers}: {plural(len(trial.stops), 'stop')} would have saved {saved} ({share})."
    columns: list[TextColumn[Stop]] = [
        TextColumn("when", lambda stop: moment(stop.at)),
        TextColumn("session", lambda stop: stop.ref.id),
        TextColumn("title", lambda stop: shortened(stop.title or "", 48)),
        TextColumn("rule", lambda stop: stop.breach.rule.name),
        TextColumn("before call", lambda it: str(it.call or "review"), lambda it: it.call).headed(
            "stops at call"
        ),
        TextColumn(
            "later turns", lambda it: f"{it.turns:,}", lambda it: it.turns, spare=True
        ).headed("turns blocked"),
        TextColumn("tokens", lambda it: ShownRow(it.saved).tokens, lambda it: it.usage.tokens),
        TextColumn("saved", lambda it: ShownRow(it.saved).cost, lambda it: it.usage.usd),
    ]
    ranked = sorted(trial.stops, key=lambda stop: measure.rank(stop.usage), reverse=True)
    yield TextTable("", columns, ranked if run.csv else ranked[:_SHOWN_STOPS])
    if rest := ranked[_SHOWN_STOPS:]:
        yield f"Not shown: {plural(len(rest), 'smaller stop')}. --csv lists them all."
    words = [f"{rule.name}={rule.limit:.12g}" for rule in trial.rules]
    words += [
        *(["--profile", run.profile] if run.profile else []),
        *(["--job", job] if job else []),
    ]
    yield (
        "This assumes that no stopped session was resumed. `hermes-lens analyze SESSION` shows"
        " one in detail.\n"
        f"To set these rules: {command_line(run, 'guard', 'set', *words, 'mode=stop')}"
    )


@guard.command("set", example="guard set daily_usd=10 mode=stop")
@click.argument("settings", metavar="RULE=VALUE...", nargs=-1, required=True)
@_of_job
@confirm_options()
@pass_run
def set_rules(run: Run, settings: tuple[str, ...], job: str | None) -> None:
    """Set the guard's rules, after a preview.

    They apply to all profiles unless you give --profile or --job. Hermes needs no restart.
    `hermes-lens guard --help` lists the rules.
    """
    confirm(run, run.lens.plan_rules(settings, job))


@guard.command(example="guard clear daily_usd")
@click.argument("names", metavar="RULE...", nargs=-1, required=True)
@_of_job
@confirm_options()
@pass_run
def clear(run: Run, names: tuple[str, ...], job: str | None) -> None:
    """Remove the named rules, or every rule with `all`."""
    confirm(run, run.lens.plan_clear_rules(names, job))


@guard.command(example="guard resume --yes")
@confirm_options()
@pass_run
def resume(run: Run) -> None:
    """Let stopped sessions go on. Each cap that was reached allows the same amount once more."""
    confirm(run, run.lens.plan_resume())


@guard.command(example="guard install --yes")
@confirm_options()
@pass_run
def install(run: Run) -> None:
    """Install the guard plugin in each profile and enable it, or update it."""
    confirm(run, run.lens.plan_guard(plugin_files()))


@guard.command(example="guard uninstall")
@confirm_options()
@pass_run
def uninstall(run: Run) -> None:
    """Remove the guard plugin. Once no profile has it, its rules are removed too."""
    confirm(run, run.lens.plan_guard_removal())


@guard.command(example="guard status --quiet")
@pass_run
def status(run: Run) -> None:
    """Show whether the guard is running, its rules, and what it has stopped."""
    found = run.lens.guard()
    payload = {
        "mode": None if found.is_unread else found.rules.mode,
        "rules": [rule._asdict() for rule in found.rules.rules],
        "profiles": list(map(asdict, found.profiles)),
        "stops": [asdict(stop) | {"at": iso_time(stop.at)} for stop in found.stops],
        "problems": found.problems,
    }
    emit(run, payload, [*_status_blocks(found), *found.problems], attention=found.problems)


def _status_blocks(found: GuardStatus) -> Iterator[Block]:
    profiles: list[TextColumn[ProfileGuard]] = [
        rows.text("profile", "profile"),
        rows.text("state", "state"),
        rows.text("this Hermes lets it", "can").headed("can"),
        TextColumn("last call", lambda it: moment(it.last_call_at)),
    ]
    yield TextTable("Guard", profiles, found.profiles)
    if all(each.state == "not installed" for each in found.profiles):
        yield "No rule is enforced until you run `hermes-lens guard install`."
    if any(each.can == "block tools" for each in found.profiles):
        yield "Before Hermes 0.19 a model call cannot be stopped, so the guard blocks tools."
    if not found.is_unread:
        rules: list[TextColumn[Rule]] = [TextColumn("rule", str)]
        none = "None is set. `hermes-lens guard try` proposes some."
        yield TextTable(f"Rules, in {found.rules.mode} mode", rules, found.rules.rules, none)
    stops: list[TextColumn[PastStop]] = [
        TextColumn("when", lambda stop: moment(stop.at)),
        *(rows.text(name, name) for name in ("profile", "session", "rule")),
        TextColumn("used", lambda it: Rule(it.rule, it.cap).spell(it.spent), lambda it: it.spent),
    ]
    if found.stops:
        yield TextTable("Latest stops", stops, found.stops[:_SHOWN_STOPS])
