"""Findings as `findings` and `analyze` print them."""

import textwrap
from typing import Any

import click

from ..data.display import UNKNOWN, count, money, one_line, percent
from ..data.findings.detectors import NAMES
from ..data.findings.finding import Evidence, Finding, Findings, Saving
from ..data.findings.sheets import summarize
from ..data.ledger.ledger import Ledger
from .blocks import TextColumn, TextTable
from .run import Run

_WIDTH = 78


def _chosen(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    names = text.lower().replace(",", " ").split()
    for name in names or [text]:
        if name not in NAMES:
            raise click.BadParameter(f"{name!r} is no detector. There is: {', '.join(NAMES)}.")
    return names


detectors_option = click.option(
    "--detectors",
    metavar="NAME,…",
    callback=_chosen,
    help=f"Only these of {', '.join(NAMES)}.",
)


def surveyed(run: Run) -> Ledger:
    """The ledger, with every session looked over."""
    run.summarize = summarize
    return run.ledger


def findings_json(found: Findings) -> dict[str, Any]:
    return {
        "findings": [finding_json(finding) for finding in found.findings],
        "avoidable": {**found.avoidable._asdict(), "share": round(found.share, 6)},
    }


def finding_json(finding: Finding) -> dict[str, Any]:
    plain = (
        *("id", "detector", "profile", "title", "why", "tokens", "usd", "basis", "sized"),
        *("risk", "risk_note", "plan", "prompt", "settings", "model_written", "tool_call_ids"),
    )
    return {name: getattr(finding, name) for name in plain} | {
        "sessions": [ref.id for ref in finding.sessions],
        "per_month": finding.per_month._asdict() if any(finding.per_month) else None,
        "alone": finding.alone and finding.alone._asdict(),
        "evidence": [
            {"session": e.session.id, "message": e.message, "note": e.note, **e.saving._asdict()}
            for e in finding.evidence
        ],
    }


def spelled(saving: Saving) -> str:
    """`~$4.10 and ~499k tokens`, or whichever of the two there is."""
    parts = [money(saving.usd, True)] * bool(saving.usd)
    parts += [f"{count(saving.tokens, True)} tokens"] * bool(saving.tokens)
    return " and ".join(parts) or "nothing"


def avoidable_share(found: Findings) -> str:
    return percent(found.share, 1, True)


def findings_table(
    title: str, found: Findings, monthly: bool, profiles: bool
) -> TextTable[Finding]:
    def figure(heading: str, field: str, of_month: bool = False) -> TextColumn[Finding]:
        def value(finding: Finding) -> float | None:
            saving = finding.per_month if of_month else finding.saving
            return getattr(saving, field) if finding.sized else None

        spell = money if field == "usd" else count
        return TextColumn(heading, lambda f: spell(value(f), True) if f.sized else UNKNOWN, value)

    priced = found.bill.usd is not None
    columns: list[TextColumn[Finding]] = [
        TextColumn("id", lambda finding: finding.id),
        *[figure("saves", "usd")] * priced,
        figure("tokens", "tokens"),
        *[figure("a month", "usd" if priced else "tokens", of_month=True)] * monthly,
        TextColumn("risk", lambda finding: finding.risk),
    ]
    columns += [TextColumn("profile", lambda finding: finding.profile)] if profiles else []
    columns += [TextColumn("finding", lambda finding: finding.title)]
    return TextTable(title, columns, found.findings, "Nothing worth changing was found.")


def described(finding: Finding, wrap: bool) -> str:
    saves = spelled(finding.saving) if finding.sized else "an amount that is not known"
    if any(finding.per_month):
        monthly = finding.per_month._replace(tokens=0) if finding.usd else finding.per_month
        saves += f"; {spelled(monthly)} a month"
    if finding.alone and spelled(finding.alone) != spelled(finding.saving):
        saves += f". If done alone, {spelled(finding.alone)}"
        if finding.alone.rank < finding.saving.rank:
            saves += ", once its effect on compactions and reviews is replayed too"
    plan = [*finding.plan]
    if finding.settings:
        plan.append(f"`hermes-lens apply {finding.id}` changes the setting, after a preview.")
    lines = [
        ("", finding.why),
        ("Saves", f"{saves}."),
        ("Risk", f"{finding.risk.capitalize()}. {finding.risk_note}"),
        *[("Plan" * (not number), step) for number, step in enumerate(plan)],
        ("Prompt", finding.prompt),
    ]
    heading = f"{one_line(finding.title)} ({finding.id}{', model-written' * finding.model_written})"
    return "\n".join(
        [
            heading,
            *(_labelled(label, text, wrap, first=not n) for n, (label, text) in enumerate(lines)),
        ]
    )


def _labelled(label: str, text: str, wrap: bool, first: bool) -> str:
    if not wrap:
        return f"{label}: " * bool(label) + one_line(text)
    lead = "  " if first else f"  {label:8}"
    return textwrap.fill(
        one_line(text),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def evidence_table(finding: Finding) -> TextTable[Evidence]:
    columns: list[TextColumn[Evidence]] = [
        TextColumn("session", lambda e: e.session.id),
        TextColumn("message", lambda e: str(e.message or UNKNOWN), lambda e: e.message),
        TextColumn("saves", lambda e: money(e.saving.usd, True), lambda e: e.saving.usd),
        TextColumn("tokens", lambda e: count(e.saving.tokens, True), lambda e: e.saving.tokens),
        TextColumn("what happened", lambda e: e.note),
    ]
    return TextTable("Evidence", columns, finding.evidence)
