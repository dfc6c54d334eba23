"""Findings as `findings` and `analyze` print them."""

import textwrap
from typing import Any

import click

from ..data.display import UNKNOWN, count, one_line
from ..data.results.advice import NAMES
from ..data.results.bill import LIST_VALUE, MONEY, TOKENS, Measure
from ..data.results.findings import (
    Evidence,
    Finding,
    Findings,
    ShownFinding,
    further_options,
    held_counts,
    spell_saving,
)
from .blocks import TextColumn, TextTable
from .run import Run

_WIDTH = 78


def _chosen(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    names = text.lower().replace(",", " ").split()
    for name in names or [text]:
        if name not in NAMES:
            raise click.BadParameter(
                f"{name!r} is not a detector. Choose from: {', '.join(NAMES)}."
            )
    return names


detectors_option = click.option(
    "--detectors",
    metavar="NAME,…",
    callback=_chosen,
    help=f"Look only for these kinds of waste, separated by commas: {', '.join(NAMES)}.",
)


def findings_json(found: Findings, everything: bool = False) -> dict[str, Any]:
    findings = (*found.findings, *found.uncounted) if everything else found.findings
    return {
        "measure": found.measure.name,
        "findings": [ShownFinding(finding).as_json() for finding in findings],
        "avoidable": {**found.avoidable._asdict(), "share": round(found.share, 6)},
        "held_back": held_counts(found),
        "waiting": found.waiting,
    }


def findings_table(
    title: str, found: Findings, monthly: bool, profiles: bool
) -> TextTable[Finding]:
    def name(finding: Finding) -> str:
        return ("or: " if finding.id in options else "") + ShownFinding(finding).title

    def figure(heading: str, measure: Measure, of_month: bool = False) -> TextColumn[Finding]:
        return TextColumn(
            heading,
            lambda finding: ShownFinding(finding).cell(measure, of_month),
            lambda finding: ShownFinding(finding).amount(measure, of_month),
        )

    measure, listed = found.measure, found.listed
    options = further_options(listed)
    columns: list[TextColumn[Finding]] = [TextColumn("id", lambda finding: finding.id)]
    if measure is LIST_VALUE:
        columns.append(figure(measure.heading, measure))
    elif found.bill.usd or (measure is MONEY and found.bill.usd is not None):
        columns.append(figure("saves", MONEY))
    columns.append(figure("tokens", TOKENS))
    if monthly:
        columns.append(figure("a month", measure, of_month=True).headed("per month"))
    columns.append(TextColumn("risk", lambda finding: finding.risk))
    if profiles:
        columns.append(TextColumn("profile", lambda finding: finding.profile))
    columns.append(TextColumn("finding", name))
    return TextTable(title, columns, listed, "Nothing worth changing was found.")


def held_table(found: Findings) -> TextTable[Finding]:
    measure = found.measure
    columns: list[TextColumn[Finding]] = [
        TextColumn("id", lambda finding: finding.id),
        TextColumn(
            "saves",
            lambda finding: ShownFinding(finding).cell(measure),
            lambda finding: ShownFinding(finding).amount(measure),
        ),
        TextColumn("finding", lambda finding: finding.title),
        TextColumn("why not", lambda finding: finding.held.why if finding.held else "").headed(
            "why it is hidden"
        ),
    ]
    return TextTable("Hidden findings", columns, found.held, "No finding is hidden.", "Held back")


def described(run: Run, finding: Finding) -> str:
    plan = [*finding.plan]
    if finding.settings:
        plan.append(
            f"`{finding.apply_command(run.home_options)}` makes the change, after a preview."
        )
    labelled = [
        ("Saves", f"{ShownFinding(finding).saves}."),
        ("Risk", f"{finding.risk.capitalize()}. {finding.risk_note}"),
        *(("" if number else "Fix", step) for number, step in enumerate(plan)),
        ("Prompt", finding.prompt),
    ]
    if finding.held:
        labelled.insert(0, ("Hidden", finding.held.why))
    if finding.caution:
        labelled.insert(1, ("Caution", finding.caution))
    if not run.markdown:
        lines = [_hanging("  ", finding.why)]
        lines += [_hanging(f"  {label:8}", text) for label, text in labelled]
    else:
        lines = [one_line(finding.why)]
        lines += [(f"{label}: " if label else "") + one_line(text) for label, text in labelled]
    author = ", model-written" if finding.model_written else ""
    return "\n".join([f"{one_line(finding.title)} ({finding.id}{author})", *lines])


def _hanging(lead: str, text: str) -> str:
    return textwrap.fill(
        one_line(text),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def evidence_table(finding: Finding) -> TextTable[Evidence]:
    worth = finding.measure.worth
    columns: list[TextColumn[Evidence]] = [
        TextColumn("session", lambda e: e.session.id),
        TextColumn("message", lambda e: str(e.message or UNKNOWN), lambda e: e.message),
        TextColumn(
            "saves" if worth is MONEY else worth.heading,
            lambda e: spell_saving(e.saving, worth),
            lambda e: worth.amount(e.saving),
        ),
        TextColumn("tokens", lambda e: count(e.saving.tokens, True), lambda e: e.saving.tokens),
        TextColumn("what happened", lambda e: e.note),
    ]
    return TextTable("Evidence", columns, finding.evidence)
