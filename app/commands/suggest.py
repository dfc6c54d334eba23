"""`suggest` and `rules`: what the user's own model adds to the detectors."""

from dataclasses import asdict
from typing import Any

import click
from msgspec import to_builtins

from ...data.display import moment
from ...data.errors import LensError
from ...data.findings.board import board_of
from ...data.findings.find import find
from ...data.replay.rules import RuleEntry, read_rules
from ...data.suggestions import evolution
from ...data.suggestions.asking import SECONDS
from ...data.suggestions.round import carry_out, gate_of, prepare
from ..blocks import Block, TextColumn, TextTable, Verbatim
from ..confirm import agreed, confirm_options, declined
from ..findings import described, finding_json, surveyed
from ..options import Command, pass_run, timeout_option
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="suggest --dry-run")
@click.option("--again", is_flag=True, help="Ask although new suggestions are not due yet.")
@timeout_option(int(SECONDS), "How long to wait for each reply.")
@confirm_options("Send without asking.", "Show what would be sent, and send nothing.")
@pass_run
def suggest(run: Run, again: bool, timeout: int) -> None:
    """Ask your own model, through Hermes, for savings that the detectors cannot see.

    Only aggregates are sent, and you see them first.
    """
    ledger, outcome = surveyed(run), None
    gate = gate_of(ledger, run.scope)
    payload: dict[str, Any] = {"profile": gate.profile.name, "state": gate.state, "why": gate.why}
    said: list[Block] = [gate.why + " --again asks now." * (gate.state == "not due")]
    if gate.state == "due" or (gate.state == "not due" and (again or run.dry_run)):
        round = prepare(ledger, run.scope, gate)
        payload["question"] = round.question
        preview = Verbatim(f"{round.question}\n\n{round.terms}")
        if run.demo:
            said = [preview, "The demo has no model, so nothing was sent."]
        elif agreed(run, "Send it?", [preview]):
            outcome = carry_out(ledger, round, timeout)
            said = [*(f"Dropped: {why}" for why in outcome.dropped), outcome.summary]
        else:
            said = declined(run, preview, ending="Nothing was sent.")
    found = board_of(ledger, run.scope, find(ledger, run.scope)).open
    shown = [finding for finding in found.findings if finding.model_written]
    payload |= {
        "sent": outcome is not None,
        "suggestions": list(map(finding_json, shown)),
        "dropped": outcome.dropped if outcome else [],
        "rules": to_builtins(outcome.rules) if outcome else [],
        "cost": outcome and asdict(outcome.cost),
    }
    blocks = [*(described(finding, wrap=not run.markdown) for finding in shown), *said]
    emit(run, payload, blocks, attention=blocks if outcome and outcome.kept else ())


@click.command(cls=Command, example="rules --revert 2")
@click.option("--revert", type=int, metavar="NUMBER", help="Take this rule back, for good.")
@pass_run
def rules(run: Run, revert: int | None) -> None:
    """The mapping rules that `suggest` has added for unknown tools and prompt sections."""
    if revert is not None:
        if run.read_only:
            raise LensError("--read-only allows no change. Nothing was changed.")
        if run.profiles != run.home.profiles:
            raise click.UsageError(
                f"A rule holds for every profile, not for {run.profile} alone. Leave out"
                " --profile to revert it for all. Nothing was changed."
            )
        evolution.revert(run.home, revert)
    entries = list(enumerate(read_rules(run.home).entries, 1))
    columns: list[TextColumn[tuple[int, RuleEntry]]] = [
        TextColumn("number", lambda row: str(row[0]), lambda row: row[0]),
        TextColumn("kind", lambda row: row[1].rule.kind),
        TextColumn("name", lambda row: row[1].rule.name),
        TextColumn("counts as", lambda row: row[1].rule.category),
        TextColumn("added", lambda row: moment(row[1].at)),
        TextColumn("reverted", lambda row: moment(row[1].reverted_at)),
    ]
    listed = [
        {"number": number, **to_builtins(entry.rule), "reverted": entry.reverted_at is not None}
        for number, entry in entries
    ]
    log = str(evolution.log_file(run.home))
    table = TextTable("Mapping rules", columns, entries, "None. `suggest` proposes them.")
    emit(run, {"rules": listed, "log": log}, [table, *[f"Their log: {log}"] * bool(entries)])
