"""What was spent, and its breakdowns."""

from collections.abc import Iterator

from ....data.display import count, moment, plural
from ....data.results.bill import (
    POOR_SPLIT,
    TOKENS,
    UNRECORDED,
    Dimension,
    Headline,
    Row,
    ShownRow,
    Totals,
    name_of,
    now,
    summed,
)
from ..source import Json, Source

MOST_ROWS = 12
_GROUPS = ("home", "model", "source", "project", "task", "profile")


def report(source: Source) -> Json:
    found = source.lens.report(source.scope)
    source.headline = found.headline
    measure, poor = source.measure, f" ({POOR_SPLIT})" if found.misfit.poor else ""
    return {
        "window": source.scope.window.label,
        "measure": measure.name,
        "totals": source.row(found.totals, "") | {"sessions": found.totals.sessions},
        "categories": [
            source.row(row, name_of(row.name, "category")) | {"category": row.name}
            for row in found.groups["category"]
        ],
        **{
            f"by_{by}": _group(source, by, rows)
            for by, rows in found.groups.items()
            if by in _GROUPS
        },
        "profiles": source.names.sentences([each.name for each in source.lens.home.profiles]),
        "recorder": source.names.sentences(source.lens.recorder_problems()),
        "shown": {
            "about": f"{source.about}, as of {moment(now())}",
            "headline": str(found.headline),
            "figures": _figures(found.headline, found.totals.sessions),
            "notes": list(_notes(source, found.totals)),
            "categories": f"Where it went{poor}",
            "caution": found.misfit.caution,
            "cost": measure.worth.heading,
        },
    }


def _group(source: Source, by: Dimension, rows: list[Row]) -> list[Json]:
    shown = [
        source.row(row, source.names.of(name_of(row.name, by), by)) for row in rows[:MOST_ROWS]
    ]
    if rest := rows[MOST_ROWS:]:
        shown.append(source.row(summed(rest), plural(len(rest), "smaller one")))
    return shown


def _figures(headline: Headline, sessions: int) -> list[tuple[str, str]]:
    """Each with what it is, the leading one first."""
    totals, measure = headline.recorded, headline.measure
    if not (totals.tokens or totals.usd):
        return []
    shown, spent = ShownRow(totals), "billed" if totals.usd_basis == "billed" else "spent"
    figures = {measure.unit or spent: measure.show(totals)}
    if headline.more:
        figures[UNRECORDED] = headline.more_in(measure)
    if totals.usd is not None:
        figures[spent] = shown.cost
    elif measure is TOKENS:
        figures["cost"] = shown.cost
    figures |= {
        "tokens": shown.tokens,
        "cached": shown.cached,
        "session" if sessions == 1 else "sessions": f"{sessions:,}",
    }
    return [(figure, label) for label, figure in figures.items()]


def _notes(source: Source, totals: Totals) -> Iterator[str]:
    if not totals.tokens:
        yield "No calls in this window."
    if source.lens.unread():
        yield "A database could not be read, so these figures may be too low."
    if left_out := "; ".join(_not_in_the_cost(totals)):
        yield f"Not in the cost: {left_out}."
    if totals.tokens:
        yield f"Ranks and shares are of {source.measure.label}. ~ marks an estimate."


def _not_in_the_cost(totals: Totals) -> Iterator[str]:
    if totals.unpriced_tokens:
        yield f"{count(totals.unpriced_tokens)} tokens without a price"
    if totals.included_tokens:
        yield f"{count(totals.included_tokens)} tokens in a subscription"
    if totals.unmetered_sessions:
        yield f"{plural(totals.unmetered_sessions, 'session')} whose provider reported no usage"
