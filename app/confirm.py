"""Carrying out a plan from a shell: preview, ask, apply, and say what happened."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..data.display import one_line, plain, plural
from ..data.errors import LensError
from .options import Run
from .output import Block, Column, Table, emit

if TYPE_CHECKING:
    from ..data.actions.engine import Outcome
    from ..data.actions.plan import Change, Held, Plan

F = TypeVar("F", bound=Callable[..., Any])


def confirm_options(command: F) -> F:
    """Adds --yes and --dry-run, as the arguments `yes` and `dry_run`."""
    dry_run = click.option("--dry-run", is_flag=True, help="Show the plan and change nothing.")
    yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
    return yes(dry_run(command))


def confirm(
    run: Run,
    plan: "Plan",
    *,
    yes: bool,
    dry_run: bool = False,
    extra: dict[str, Any] | None = None,
    afterwards: Iterable[Block] = (),
) -> "Outcome":
    """The whole of a command that changes a home.

    `extra` joins the JSON, and `afterwards` is printed if the plan was applied.
    """
    outcome, shown = carry_out(run, plan, yes=yes, dry_run=dry_run)
    report(run, plan, outcome, shown, extra, afterwards)
    return outcome


def carry_out(run: Run, plan: "Plan", *, yes: bool, dry_run: bool) -> "tuple[Outcome, bool]":
    """Ask and apply. Also says whether the user was asked, and so has seen the plan."""
    from ..data.actions.engine import Outcome, apply

    answer = bool(plan.changes) and agreed(run, preview(plan), "Apply?", yes, dry_run)
    shown = bool(plan.changes) and asks(run, yes, dry_run)
    if answer:
        return apply(run.home, plan, run.warnings, quiet=run.quiet), shown
    return Outcome(None, plan.changes, plan.held), shown


def asks(run: Run, yes: bool, dry_run: bool = False) -> bool:
    return not (yes or dry_run or run.read_only) and has_terminal()


def has_terminal() -> bool:
    return sys.stdin.isatty()


def agreed(run: Run, text: str, question: str, yes: bool, dry_run: bool = False) -> bool:
    """True for --yes, or if the user at a terminal reads `text` and says so."""
    if yes and run.read_only and not dry_run:
        raise LensError("--read-only allows no change. Nothing was changed.")
    if not asks(run, yes, dry_run):
        return yes and not dry_run
    colours = {"+": "green", "-": "red", "@": "cyan"}
    for line in plain(text).splitlines():
        click.secho(line, fg=colours.get(line[:1]), err=True)
    return click.confirm(f"\n{question}", default=False, err=True)


def preview(plan: "Plan", details: bool = True) -> str:
    def line(item: "Change | Held") -> str:
        return one_line(f"{item.profile}: {item.target} ({item.why})")

    lines = [plan.title, ""]
    for change in plan.changes:
        lines.append(f"  {line(change)}")
        if details:
            lines.append(change.detail if "\n" in change.detail else f"      {change.detail}")
    if plan.held:
        lines += ["", "Held back:", *(f"  {line(held)}" for held in plan.held)]
    return "\n".join([*lines, *(f"\n{note}" for note in plan.notes)])


def report(
    run: Run,
    plan: "Plan",
    outcome: "Outcome",
    shown: bool,
    extra: dict[str, Any] | None = None,
    afterwards: Iterable[Block] = (),
) -> None:
    def blocks() -> Iterator[Block]:
        if run.quiet and (outcome.applied or not outcome.changes):
            return
        if not shown:
            yield from listing(plan.title, outcome.changes, outcome.held)
            yield from plan.notes if outcome.changes else ()
        elif late := [held for held in outcome.held if held not in plan.held]:
            yield from listing("", [], late)
        if outcome.applied:
            yield from afterwards
            made, id = plural(len(outcome.changes), "change"), outcome.action
            yield f"Made {made} as action {id}. `hermes-lens undo {id}` takes it back."
        else:
            yield unchanged(run, bool(outcome.changes), shown)

    emit(run, payload(outcome) | {"notes": plan.notes} | (extra or {}), blocks)


def unchanged(run: Run, something_to_do: bool, shown: bool) -> str:
    if not something_to_do:
        return "Nothing to change."
    return "Nothing was changed." + " Add --yes to go ahead." * (not shown and not run.read_only)


def payload(outcome: "Outcome") -> dict[str, Any]:
    def item(entry: "Change | Held") -> dict[str, str]:
        return {"profile": entry.profile, "target": entry.target, "why": entry.why}

    return {
        "applied": outcome.applied,
        "action": outcome.action,
        "changes": [item(change) | {"detail": change.detail} for change in outcome.changes],
        "held": list(map(item, outcome.held)),
    }


def listing(
    title: str, changes: "list[Change]", held: "list[Held]", details: bool = True
) -> Iterator[Block]:
    columns: list[Column[Any]] = [
        Column("profile", lambda item: item.profile),
        Column("target", lambda item: item.target),
        Column("why", lambda item: item.why),
    ]
    if changes:
        writes = [change.detail for change in changes] if details else []
        brief = Column["Change"]("write", lambda c: "see below" if "\n" in c.detail else c.detail)
        yield Table(title, columns + [brief] * any("\n" not in text for text in writes), changes)
        yield from (text for text in writes if "\n" in text)
    if held:
        yield Table("Held back", columns, held)
