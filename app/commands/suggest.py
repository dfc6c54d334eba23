"""`suggest` and `rules`: what the user's own model adds to the detectors."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ..confirm import agreed, asks
from ..findings import described, finding_json, surveyed
from ..options import Command, Run, pass_run
from ..output import Block, Column, Table, emit

if TYPE_CHECKING:
    from ...data.replay.rules import Entry


@click.command(cls=Command, example="suggest --dry-run")
@click.option("--yes", "-y", is_flag=True, help="Send without asking.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing.")
@click.option("--again", is_flag=True, help="Ask although new suggestions are not due yet.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 86400),
    default=180,
    metavar="SECONDS",
    help="How long to wait for each reply. [default: 180]",
)
@pass_run
def suggest(run: Run, yes: bool, dry_run: bool, again: bool, timeout: int) -> None:
    """Ask your own model, through Hermes, for savings that the detectors cannot see.

    Only aggregates are sent, and you see them first.
    """
    from dataclasses import asdict

    from msgspec import to_builtins

    from ...data.findings.board import board_of
    from ...data.findings.find import find
    from ...data.suggestions.round import carry_out, gate_of, prepare

    ledger, outcome = surveyed(run), None
    gate = gate_of(ledger, run.scope)
    payload: dict[str, Any] = {"profile": gate.profile.name, "state": gate.state, "why": gate.why}
    said = [gate.why + " --again asks now." * (gate.state == "not due")]
    if gate.state == "due" or (gate.state == "not due" and (again or dry_run)):
        round = prepare(ledger, run.scope, gate)
        payload["question"], preview = round.question, f"{round.question}\n\n{round.terms}"
        if run.demo:
            said = [preview, "The demo has no model, so nothing was sent."]
        elif agreed(run, preview, "Send it?", yes, dry_run):
            outcome = carry_out(ledger, round, timeout)
            said = [*(f"Dropped: {why}" for why in outcome.dropped), outcome.summary]
        elif asks(run, yes, dry_run):
            said = ["Nothing was sent."]
        else:
            said = [preview, "Nothing was sent." + " Add --yes to send it." * (not run.read_only)]
    found = board_of(ledger, run.scope, find(ledger, run.scope)).open
    shown = [finding for finding in found.findings if finding.model_written]
    payload |= {
        "sent": outcome is not None,
        "suggestions": list(map(finding_json, shown)),
        "dropped": outcome.dropped if outcome else [],
        "rules": to_builtins(outcome.rules) if outcome else [],
        "cost": outcome and asdict(outcome.cost),
    }

    def blocks() -> Iterator[Block]:
        if not run.quiet or (outcome and outcome.kept):
            yield from (described(finding, wrap=not run.markdown) for finding in shown)
            yield from said

    emit(run, payload, blocks)


@click.command(cls=Command, example="rules --revert 2")
@click.option("--revert", type=int, metavar="NUMBER", help="Take this rule back, for good.")
@pass_run
def rules(run: Run, revert: int | None) -> None:
    """The mapping rules that `suggest` has added for unknown tools and prompt sections."""
    from msgspec import to_builtins

    from ...data.display import moment
    from ...data.errors import LensError
    from ...data.replay.rules import read_rules
    from ...data.suggestions import evolution

    if revert is not None:
        if run.read_only:
            raise LensError("--read-only allows no change. Nothing was changed.")
        evolution.revert(run.home, revert)
    entries = list(enumerate(read_rules(run.home).entries, 1))
    columns: list[Column[tuple[int, Entry]]] = [
        Column("number", lambda row: str(row[0]), lambda row: row[0]),
        Column("kind", lambda row: row[1].rule.kind),
        Column("name", lambda row: row[1].rule.name),
        Column("counts as", lambda row: row[1].rule.category),
        Column("added", lambda row: moment(row[1].at)),
        Column("reverted", lambda row: moment(row[1].reverted_at)),
    ]
    listed = [
        {"number": number, **to_builtins(entry.rule), "reverted": entry.reverted_at is not None}
        for number, entry in entries
    ]
    log = str(evolution.log_file(run.home))
    table = Table("Mapping rules", columns, entries, "None. `suggest` proposes them.")
    emit(
        run, {"rules": listed, "log": log}, lambda: [table, *[f"Their log: {log}"] * bool(entries)]
    )


COMMANDS = [suggest, rules]
