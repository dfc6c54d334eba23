"""`health`: what was read, and how far the figures can be trusted."""

from collections.abc import Iterator
from dataclasses import asdict

import click

from ...data.display import UNKNOWN, size
from ...data.results.health import Health, Savings
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_PLAIN = {
    "misfit": "uncertain",
    "calibration drift": "estimate off by",
    "cache": "index",
}


@click.command(cls=Command, example="health --json")
@pass_run
def health(run: Run) -> None:
    """Show which profiles and logs were read, and how far the figures can be trusted."""
    lens = run.read()
    found = lens.health(run.scope)
    payload = asdict(found)
    payload["scales"] = {
        model: scale._asdict() | {"resent": scale.resent[0].name.lower()}
        for model, scale in found.scales.items()
    }
    payload |= run.caution(found.misfit)
    saved = lens.pipeline_savings()
    payload["pipeline"] = saved and asdict(saved) | {"tokens": saved.tokens}
    problems = [
        f"{status.profile}: {status.problem}" for status in found.recorders if status.problem
    ]
    guard = lens.guard_states()
    payload["guards"] = list(map(asdict, guard.profiles))
    problems += guard.problems
    payload["unread"] = unread = lens.unread()
    problems += [cause for cause in unread if cause not in lens.home.faults]
    problems += lens.closed_folders()
    run.warnings += [f"Profile {p.name}: {p.caution}" for p in found.profiles if p.caution]
    emit(run, payload, [*_blocks(run, found, saved), *problems], attention=problems)


def _blocks(run: Run, found: Health, saved: Savings | None) -> Iterator[Block]:
    def share(value: float | None) -> str:
        return UNKNOWN if value is None else f"{value:.1%}"

    yield TextTable(
        "Profiles",
        [
            rows.text("name", "name"),
            rows.text("Hermes", "hermes"),
            TextColumn(
                "store",
                lambda p: size(p.store_bytes) if p.store_bytes else UNKNOWN,
                lambda p: p.store_bytes,
            ).headed("database"),
            rows.number("sessions", "sessions"),
            rows.number("logs", "log_files"),
            rows.number("tool sets", "tool_sets"),
            TextColumn("where", lambda profile: profile.error or profile.path),
        ],
        found.profiles,
    )
    missing = "not installed, so sizes are estimated; run `hermes-lens tokenizer install`"
    checks = [
        ("tokenizer", "o200k_base" if found.tokenizer else missing),
        ("log coverage", f"{share(found.log_coverage)} of prompt tokens are known call by call"),
        *((f"recorder of {status.profile}", status.summary) for status in found.recorders),
        ("recorded", f"{share(found.recorded)} of the tokens were seen by the recorder"),
        ("unattributed", f"{share(found.unattributed)} of the tokens match no stored message"),
        ("misfit", f"{share(found.misfit.share)} of prompt tokens may be in the wrong category"),
        ("calibration drift", f"{share(found.drift)} on recent prompts, against what was billed"),
        *(
            (f"scale of {model}", f"it bills {s.plain:.2f} tokens for each that we count")
            for model, s in found.scales.items()
        ),
        *(("counted once", sentence) for sentence in found.counted_once),
        ("cache", f"{size(found.cache_bytes)} in {found.cache}"),
    ]
    if saved:
        checks.append(("pipeline client", f"{saved}, in total"))
    columns: list[TextColumn[tuple[str, str]]] = [
        TextColumn("check", lambda check: check[0] if run.csv else _PLAIN.get(check[0], check[0])),
        TextColumn("result", lambda check: check[1]),
    ]
    yield TextTable(f"Figures ({run.window.label})", columns, checks)
