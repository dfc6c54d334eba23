"""Carrying out a plan from a shell: preview, ask, apply, and say what happened."""

import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, groupby
from typing import Any

import click

from ..data.display import plural
from ..data.results.changes import Change, Held, Outcome, Plan, Quarantine
from .blocks import Block, TextColumn, TextTable, Verbatim
from .layout import as_text
from .options import F, RunOption, on_one_home
from .output import emit
from .run import Run

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_LISTED_ALIKE = 3  # of one folder's files that go for one reason


def confirm_options(
    yes: str = "Make the changes without asking.",
    dry_run: str = "Show what would change, and change nothing.",
    also_looks: bool = False,
) -> Callable[[F], F]:
    """Adds --yes and --dry-run, with these words of help.

    The command then takes one home. One that `also_looks` sees to that where it has to.
    """
    agree = click.option("--yes", "-y", cls=RunOption, is_flag=True, help=yes)
    rehearse = click.option("--dry-run", cls=RunOption, is_flag=True, help=dry_run)
    return lambda command: agree(rehearse(command if also_looks else on_one_home(command)))


def confirm(
    run: Run,
    plan: Plan,
    extra: dict[str, Any] | None = None,
    afterwards: Iterable[Block] = (),
    opening: Sequence[Block] = (),
) -> None:
    """The whole of a command that changes a home. `opening` stands before the changes."""
    report(run, plan, carry_out(run, plan, opening), extra, afterwards, opening)


def carry_out(run: Run, plan: Plan, opening: Sequence[Block] = ()) -> Outcome:
    if plan.changes and agreed(run, "Apply?", chain(opening, preview(run, plan))):
        with telling_of_interrupts(run):
            return run.lens.apply(plan, quiet=run.quiet)
    return Outcome(None, plan.changes, plan.held)


@contextmanager
def telling_of_interrupts(run: Run) -> Iterator[None]:
    """After Ctrl-C, the warnings say what became of the action."""
    try:
        yield
    except KeyboardInterrupt:
        run.show_warnings()
        raise


def has_terminal() -> bool:
    return sys.stdin.isatty()


def asks(run: Run) -> bool:
    return not (run.yes or run.dry_run or run.read_only) and has_terminal()


def agreed(run: Run, question: str, shown: Iterable[Block]) -> bool:
    """True for --yes, or if the user at a terminal reads `shown` and says so."""
    if run.yes and not run.dry_run:
        run.lens.require_writable()
    if not asks(run):
        return run.yes and not run.dry_run
    run.show_warnings()
    for block in shown:
        for line in as_text(block).splitlines():
            colour = _COLOURS.get(line[:1]) if isinstance(block, Verbatim) else None
            click.secho(line, fg=colour, err=True)
        click.echo(err=True)
    return click.confirm(question, default=False, err=True)


def declined(run: Run, *unseen: Block, ending: str = "Nothing was changed.") -> list[Block]:
    """What is said after a no. `unseen` is what the question would have shown."""
    if asks(run):
        return [ending]
    way = "Add --yes"
    if run.read_only:
        way = "Leave out --read-only"
    elif run.dry_run:
        can_agree = run.yes or has_terminal()
        way = "Leave out --dry-run" if can_agree else "Use --yes in place of --dry-run"
    return [*unseen, f"{ending} {way} to go ahead."]


def preview(run: Run, plan: Plan, details: bool = True) -> Iterator[Block]:
    yield from listing(run, plan.title, plan.changes, plan.held, details)
    yield from plan.notes


def report(
    run: Run,
    plan: Plan,
    outcome: Outcome,
    extra: dict[str, Any] | None = None,
    afterwards: Iterable[Block] = (),
    opening: Sequence[Block] = (),
) -> None:
    """`extra` joins the JSON, and `afterwards` is printed if the plan was applied."""
    if plan.changes and asks(run):  # the question has shown all but the late refusals
        blocks = list(listing(run, "", [], outcome.held_since(plan)))
    else:
        blocks = [*opening, *listing(run, plan.title, outcome.changes, outcome.held)]
        blocks += plan.notes if outcome.changes else []
    if outcome.applied:
        made = f"Made {plural(len(outcome.changes), 'change')} as action {outcome.action}."
        blocks += [*afterwards, f"{made} {way_back(run, outcome.action)}"]
    elif outcome.changes:
        blocks += declined(run)
    elif not opening:
        skipped = "Nothing was changed: everything was skipped, for the reasons above."
        blocks.append(skipped if outcome.held else "Nothing to change.")
    waiting = bool(outcome.changes) and not outcome.applied
    result = payload(outcome) | {"notes": plan.notes} | (extra or {})
    emit(run, result, blocks, attention=blocks if waiting else ())


def way_back(run: Run, action: int | None) -> str:
    if run.demo and not run.home_path:
        return "This demo is deleted now. `hermes-lens demo DIR` writes one that keeps changes."
    return f"To undo it: {command_line(run, 'undo', str(action))}"


def command_line(run: Run, *words: str) -> str:
    """A command to copy. It names the home in view, or it would change the user's usual one."""
    return f"`{shlex.join(['hermes-lens', *words, *run.home_options])}`"


def item_json(item: Change | Held) -> dict[str, str]:
    return {"profile": item.profile, "target": item.target, "why": item.why}


def payload(outcome: Outcome) -> dict[str, Any]:
    return {
        "applied": outcome.applied,
        "action": outcome.action,
        "changes": [item_json(change) | {"detail": change.detail} for change in outcome.changes],
        "held": list(map(item_json, outcome.held)),
    }


def listing(
    run: Run, title: str, changes: Sequence[Change], held: Sequence[Held], details: bool = True
) -> Iterator[Block]:
    columns: list[TextColumn[Change | Held]] = [
        TextColumn("profile", lambda item: item.profile),
        TextColumn("target", lambda item: item.target),
        TextColumn("why", lambda item: item.why),
    ]
    if changes:
        items = changes if run.csv else list(_folded(changes))
        writes = list(map(_detail, items)) if details else []
        brief = TextColumn[Any](
            "write", lambda c: "see below" if "\n" in _detail(c) else _detail(c)
        ).headed("change")
        has_brief = any("\n" not in text for text in writes)
        yield TextTable(title, [*columns, brief] if has_brief else columns, items)
        yield from (Verbatim(text) for text in writes if "\n" in text)
    if held:
        yield TextTable(
            "Skipped", columns, held if run.csv else list(_folded(held)), csv_name="Held back"
        )


def _detail(item: Change | Held) -> str:
    return item.detail if isinstance(item, Change) else ""


def _folded(changes: Sequence[Change | Held]) -> Iterator[Change | Held]:
    """Hundreds of a job's old outputs would push the rest of a plan off the screen."""

    def kind(change: Change | Held) -> tuple[str, str, str]:
        alike = isinstance(change, Quarantine | Held) and "/" in change.target
        return change.profile, change.target.rpartition("/")[0] if alike else "", change.why

    for (profile, folder, _), group in groupby(changes, kind):
        alike = list(group)
        if folder and len(alike) > _LISTED_ALIKE + 1:
            more = f"{len(alike) - _LISTED_ALIKE:,} more like these; --json lists them"
            yield from alike[:_LISTED_ALIKE]
            yield Held(profile, f"{folder}/…", more)
        else:
            yield from alike
