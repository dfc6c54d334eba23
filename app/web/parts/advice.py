"""What to change: the plan, and the findings."""

from ....data.display import moment, plural
from ....data.results.advice import BoardEntry
from ....data.results.findings import (
    Finding,
    ShownFinding,
    further_options,
    held_back,
    own_id,
    spell_saving,
)
from ....data.results.planning import PlanStep, ShownCheck, ShownPlan
from ..source import Json, Source, picked

MOST_FINDINGS = 100
_HOW = "It shows each change and asks first. `hermes-lens undo` takes all of it back."
_ONE_AT_A_TIME = "To apply a plan, run it with one `--home` at a time."


def plan(source: Source) -> Json:
    saving = source.lens.saving_plan(scope=source.scope)
    shown, checks = ShownPlan(saving), source.lens.checked_plans()

    def step(step: PlanStep, as_json: Json) -> Json:
        return picked(as_json, "risk", "tokens", "usd") | {
            "finding": source.names.id(step.finding.id),
            "change": source.names.finding(step.finding, step.finding.change),
            "risk_note": source.names.sentence(step.finding.risk_note),
            "shown": spell_saving(step.saving, saving.measure),
        }

    whole = shown.as_json()
    return picked(whole, "saving", "per_month") | {
        "steps": list(map(step, saving.steps, whole["steps"])),
        "command": source.command("plan"),
        "shown": {
            "headline": shown.headline,
            "effect": f"That would have taken the bill {shown.before_and_after}."
            f" At today's pace, it saves {shown.words(saving.per_month)} a month.",
            "verdict": shown.verdict,
            "how": _ONE_AT_A_TIME if source.lens.home.is_several else _HOW,
            "checked": [ShownCheck(check).verdict for check in checks[:1]],
        },
    }


def findings(source: Source) -> Json:
    board = source.lens.board(source.scope)
    found, listed = board.open, board.open.listed[:MOST_FINDINGS]
    source.lens.warnings += found.warnings
    options = further_options(listed)
    headline = "Nothing worth changing was found."
    if listed:
        headline = f"{plural(len(found.listed), 'change')} would lower the bill."
    notes = [held_back(found), found.waiting]
    if len(found.listed) > len(listed):
        notes.append(f"`hermes-lens findings` lists all {len(found.listed):,}.")
    return {
        "findings": [_finding(source, each) | {"is_option": each.id in options} for each in listed],
        "avoidable": {**found.avoidable._asdict(), "share": round(found.share, 6)},
        "marked": [_marked(source, entry) for entry in board.entries if entry.state != "open"],
        "shown": {"headline": headline, "notes": list(filter(None, notes))},
    }


def _finding(source: Source, finding: Finding) -> Json:
    names, shown = source.names, ShownFinding(finding)
    kept = picked(shown.as_json(), "detector", "tokens", "usd", "alone", "basis", "risk")
    prompt = names.sentence(finding.prompt)
    verb = "apply" if finding.settings else "findings"
    command = source.command(verb, own_id(finding.id), home=finding.home)
    return kept | {
        "id": names.id(finding.id),
        "title": names.finding(finding, shown.title),
        "profile": source.profile_label(finding.profile),
        "why": names.sentence(finding.why),
        "risk_note": names.sentence(finding.risk_note),
        "caution": finding.caution,
        "model_written": finding.model_written,
        "plan": names.sentences(list(finding.plan)),
        "prompt": prompt,
        "command": command if finding.settings or not prompt else None,
        "shown": {"saving": shown.cell(finding.measure), "saves": shown.saves_briefly},
    }


def _marked(source: Source, entry: BoardEntry) -> Json:
    tracked = entry.tracked
    return {
        "id": source.names.id(entry.id),
        "state": entry.state,
        "title": source.names.sentence(entry.title, "A finding"),
        "shown": f"{moment(tracked.mark.at)}. {tracked.verdict}" if tracked else "",
    }
