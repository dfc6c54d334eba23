"""Why is my bill higher? What the store records, and each way in which that falls short."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from ..display import money, plural
from ..hermes.access import size_of_file
from ..hermes.home import Profile
from ..hermes.records import REVIEW_TASK
from ..hermes.version import release_of
from .queries import totals
from .selecting import Select
from .views import Gap, Row, Scope, SessionRef


def find_gaps(db: sqlite3.Connection, scope: Scope, profiles: Sequence[Profile]) -> list[Gap]:
    recorded, hidden = totals(db, scope), replace(scope, unrecorded=True)
    gaps = [
        Gap(
            name="Recorded by Hermes",
            why="The provider's token counts. The money is an estimate from price lists, not an"
            " invoice: long-context tiers, routing and fees can all raise it.",
            row=recorded,
            scope=scope,
        )
    ]

    def add(name: str, why: str, within: Scope, test: str, known: bool = True) -> None:
        select = Select(within)
        select.tests.append(test)
        if sessions := select.run(db, "DISTINCT n.profile, n.id"):
            row = select.whole(db).row(Row, name=name) if known else None
            why = f"{plural(len(sessions), 'session')}. {why}"
            gaps.append(
                Gap(name=name, why=why, row=row, sessions=[SessionRef(*s) for s in sessions])
            )

    review = f"x.task = '{REVIEW_TASK}'"
    add(
        "Background reviews, measured",
        "After some turns Hermes replays the conversation to update its memory and skills, and"
        " does not record that. These calls were seen as they were made.",
        hidden,
        f"{review} AND x.basis < 2",
    )
    add(
        "Background reviews, estimated",
        "The log does not reach these. One call is assumed each time a nudge counter came due;"
        " a review that saves something makes more.",
        hidden,
        f"{review} AND x.basis = 2",
    )
    add(
        "Other calls that Hermes did not record",
        "The recorder saw them, and the store lacks them.",
        hidden,
        f"NOT {review}",
    )
    for release in dict.fromkeys(release_of(p) for p in profiles if size_of_file(p.store)):
        if not release.records_side_tasks:
            why = f"Hermes {release.name} keeps no count of compression, title and vision calls."
            gaps.append(Gap(name="Side tasks", why=f"{why} Hermes 0.19 does.", row=None))
    add(
        "Unpriced",
        "Their tokens are counted, but no price is known. Add one under `prices` in the settings.",
        scope,
        "x.unpriced_tokens",
    )
    add(
        "Unmetered",
        "The model answered, but the provider reported no usage. The totals are a floor.",
        scope,
        "n.unmetered",
        known=False,
    )
    add(
        "Subscription",
        f"Not paid by the token. At list prices: {money(recorded.included_usd, True)}.",
        scope,
        "x.included_tokens",
    )
    add(
        "Impossible stored cost",
        "Hermes stored a cost that no price explains. It is set aside, and they are priced anew.",
        scope,
        "n.absurd_usd",
    )
    return gaps
