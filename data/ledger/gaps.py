"""Why is my bill higher? What the store records, and each way in which that falls short."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..display import money, plural
from ..hermes.access import size_of_file
from ..hermes.home import Profile
from ..hermes.records import REVIEW_TASK
from ..hermes.version import release_of
from .queries import totals
from .selecting import Select
from .views import Gap, Row, Scope, SessionRef


def find_gaps(db: sqlite3.Connection, scope: Scope, profiles: Sequence[Profile]) -> list[Gap]:
    recorded = totals(db, scope)
    gaps = [
        Gap(
            name="Recorded by Hermes",
            why="The provider's token counts. The money is an estimate from price lists, not an"
            " invoice: long-context tiers, routing and fees can all raise it.",
            row=recorded,
            scope=scope,
        ),
        *_unrecorded(db, replace(scope, unrecorded=True)),
        *_uncounted_side_tasks(profiles),
        *_without_a_cost(db, scope, recorded.included_usd),
    ]
    return [gap for gap in gaps if gap is not None]


def _unrecorded(db: sqlite3.Connection, scope: Scope) -> Iterator[Gap | None]:
    gap = partial(_gap, db, scope)
    review = f"x.task = '{REVIEW_TASK}'"
    yield gap(
        "Background reviews, measured",
        "After some turns Hermes replays the conversation to update its memory and skills, and"
        " does not record that. These calls were seen as they were made.",
        f"{review} AND x.basis < 2",
    )
    yield gap(
        "Background reviews, estimated",
        "The log does not reach back to these, so this is the least that they cost. Each time a"
        " review was due, we assume one like those that were seen in this profile, or else a"
        " single call. A real one makes up to 16.",
        f"{review} AND x.basis = 2",
    )
    yield gap(
        "Other calls that Hermes did not record",
        "The recorder saw them, and state.db lacks them.",
        f"NOT {review}",
    )


def _uncounted_side_tasks(profiles: Sequence[Profile]) -> Iterator[Gap]:
    for release in dict.fromkeys(release_of(p) for p in profiles if size_of_file(p.store)):
        if not release.records_side_tasks:
            why = f"Hermes {release.name} keeps no count of compression, title and vision calls."
            yield Gap(name="Side tasks", why=f"{why} Hermes 0.19 does.", row=None)


def _without_a_cost(
    db: sqlite3.Connection, scope: Scope, included_usd: float | None
) -> Iterator[Gap | None]:
    gap = partial(_gap, db, scope)
    yield gap(
        "Unpriced",
        "Their tokens are counted, but no price is known. `hermes-lens price` adds one.",
        "x.unpriced_tokens",
    )
    yield gap(
        "Unmetered",
        "The model answered, but the provider reported no usage. The real totals are higher.",
        "n.unmetered",
        known=False,
    )
    yield gap(
        "Subscription",
        f"Not paid by the token. At list prices: {money(included_usd, True)}.",
        "x.included_tokens",
    )
    yield gap(
        "Impossible stored cost",
        "Hermes stored a cost that no price explains. It is ignored, and list prices are used.",
        "n.absurd_usd",
    )


def _gap(
    db: sqlite3.Connection, scope: Scope, name: str, why: str, test: str, known: bool = True
) -> Gap | None:
    """None where no session passes the test."""
    select = Select(scope)
    select.tests.append(test)
    sessions = select.run(db, "DISTINCT n.profile, n.id")
    if not sessions:
        return None
    return Gap(
        name=name,
        why=f"{plural(len(sessions), 'session')}. {why}",
        row=select.whole(db).row(Row, name=name) if known else None,
        sessions=[SessionRef(*session) for session in sessions],
    )
