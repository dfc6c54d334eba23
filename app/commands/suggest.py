"""`suggest` and `rules`: what the user's own model adds to the detectors."""

from dataclasses import asdict
from typing import Any

import click
from msgspec import to_builtins

from ...data.display import moment
from ...data.results.findings import ShownFinding
from ...data.results.suggestions import SECONDS, Round, RoundResult, RuleEntry
from ..blocks import Block, TextColumn, TextTable, Verbatim
from ..confirm import agreed, confirm_options, declined
from ..findings import described
from ..options import Command, pass_run, timeout_option
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="suggest --dry-run")
@click.option(
    "--again",
    is_flag=True,
    help="Ask now, even if there are too few new sessions since the last time.",
)
@timeout_option(int(SECONDS), "How long to wait for each reply.")
@confirm_options("Send without asking.", "Show what would be sent, and send nothing.")
@pass_run
def suggest(run: Run, again: bool, timeout: int) -> None:
    """Ask your own model, through Hermes, for savings that `findings` cannot see.

    This costs tokens. Only summary figures, names and settings are sent, and you see them first.
    """
    lens = run.read(for_findings=True)
    gate = lens.suggestion_gate(run.scope)
    payload: dict[str, Any] = {"profile": gate.profile.name, "state": gate.state, "why": gate.why}
    is_early, outcome = gate.state == "not due", None
    said: list[Block] = [f"{gate.why} --again asks now." if is_early else gate.why]
    if gate.state == "due" or (is_early and (again or run.dry_run)):
        round = lens.suggestion_round(gate, run.scope)
        payload["question"] = round.question
        outcome, said = _send_if_agreed(run, round, timeout)
    found = lens.board(run.scope).open
    shown = [finding for finding in found.findings if finding.model_written]
    payload |= {
        "sent": outcome is not None,
        "suggestions": [ShownFinding(finding).as_json() for finding in shown],
        "dropped": outcome.dropped if outcome else [],
        "rules": to_builtins(outcome.rules) if outcome else [],
        "cost": outcome and asdict(outcome.cost),
    }
    blocks = [*(described(run, finding) for finding in shown), *said]
    emit(run, payload, blocks, attention=blocks if outcome and outcome.kept else ())


def _send_if_agreed(run: Run, round: Round, seconds: int) -> tuple[RoundResult | None, list[Block]]:
    """What came back, if anything was sent, and what to say about it."""
    preview = Verbatim(f"{round.question}\n\n{round.terms}")
    if run.demo:
        return None, [preview, "The demo has no model, so nothing was sent."]
    if not agreed(run, "Send it?", [preview]):
        return None, declined(run, preview, ending="Nothing was sent.")
    outcome = run.lens.suggest(round, seconds)
    return outcome, [*(f"Dropped: {why}" for why in outcome.dropped), outcome.summary]


@click.command(cls=Command, example="rules --revert 2")
@click.option(
    "--revert", type=int, metavar="NUMBER", help="Permanently revert the rule with this number."
)
@pass_run
def rules(run: Run, revert: int | None) -> None:
    """List the rules that `suggest` added to give unknown tools and prompt sections a category."""
    if revert is not None:
        run.lens.require_writable()
        if run.profiles != run.home.profiles:
            raise click.UsageError(
                f"A rule applies to every profile, not to {run.profile} alone. Leave out --profile"
                " to revert it for all. Nothing was changed."
            )
        run.lens.revert_rule(revert)
    entries = list(enumerate(run.lens.rules(), 1))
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
    log = str(run.lens.rules_log())
    table = TextTable(
        "Labelling rules", columns, entries, "None yet. `hermes-lens suggest` adds them."
    )
    emit(run, {"rules": listed, "log": log}, [table, f"Their log: {log}"] if entries else [table])
