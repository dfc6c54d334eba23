"""The ways to tell how much a change bears on each session, before any is replayed."""

import sqlite3
from collections.abc import Callable, Sequence

from ..ledger.selecting import Select
from .sampling import TOKENS, Census, Member


class Reach:
    """Each measure is by session, and only its proportions count."""

    def __init__(self, db: sqlite3.Connection, census: Census) -> None:
        self._db, self._census = db, census
        self._members = list(census.members.values())

    def has_family(self, member: Member) -> bool:
        return member.key in self._census.roots

    def by_spend(self, only: Callable[[Member], bool] | None = None) -> dict[int, float]:
        return _evenly(list(filter(only, self._members)), lambda member: member.tokens)

    def by_job(self, job: str | None) -> dict[int, float]:
        return self.by_spend(lambda member: member.job == job)

    def by_calls(self) -> dict[int, float]:
        return _evenly(self._members, lambda member: member.calls)

    def by_reviews(self) -> dict[int, float]:
        return {member.key: member.reviewed for member in self._members}

    def by_context(self) -> dict[int, float]:
        """The spend, weighed by the size of a prompt."""
        return {member.key: member.tokens**2 / (member.calls or 1) for member in self._members}

    def by_results(self, tool: str, over: int) -> dict[int, float]:
        """The carried tokens of the tools in a glob, where a result is longer than `over`."""
        db, census = self._db, self._census
        select = Select(census.scope, facts=True)
        select.labels = f"tool GLOB '{tool}'"
        # A result that came before the window may be carried in it, so all time is searched.
        longest = db.execute(
            "SELECT session, max(largest) FROM fact WHERE largest > ? AND label IN"
            f" (SELECT id FROM label WHERE {select.labels}) GROUP BY session",
            [over],
        )
        cut = {key: 1 - over / largest for key, largest in longest}
        cut_in_family = {census.root_of(key): share for key, share in cut.items()}
        sizes = {}
        for key, carried in select.run(db, f"x.session, sum({TOKENS})", "GROUP BY x.session"):
            share = cut.get(key) or cut_in_family.get(census.root_of(key))
            if share and key in census.members:
                sizes[key] = carried * share
        return sizes


def _evenly(members: Sequence[Member], size: Callable[[Member], int]) -> dict[int, float]:
    """Half by size and half by what that size costs, since both savings are asked for."""
    money = {m.key: size(m) * m.nano / (m.tokens or 1) for m in members}
    whole, spent = sum(map(size, members)) or 1, sum(money.values()) or 1
    return {m.key: size(m) / whole + money[m.key] / spent for m in members}
