"""Which conversations a what-if replays: all while they are few, else a sample by size."""

import math
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..hermes.records import REVIEW_TASK
from ..hermes.tool_calls import READ_FILE, TERMINAL
from ..ledger.selecting import Select
from ..ledger.views import Scope
from ..trees import top_down
from .keys import Setting
from .regime import Regime

# In calls, of which loading a session costs a few: all are replayed up to the first figure,
# and past it, a sample of about the second.
_ALL_UP_TO, _BUDGET, _CALLS_A_SESSION = 10_000, 5000, 8
_FEWEST = 40  # families
_TOKENS = "x.input + x.cache_read + x.cache_write + x.output"


class Member(NamedTuple):
    """A replayed session's spend within the scope."""

    key: int
    pool: str
    job: str | None
    is_child: bool
    calls: int
    tokens: int
    nano: int
    reviewed: int  # the tokens of its reviews


class Census:
    """The sessions of one profile in a scope, and the families that they belong to."""

    def __init__(self, db: sqlite3.Connection, scope: Scope) -> None:
        self._scope, select = scope, Select(scope)
        select.tests[0] = "n.derived IS NOT NULL"  # in place of the test for recorded spend
        columns = (
            f"x.session, n.pool, n.job, n.parent IS NOT NULL, sum(x.calls), sum({_TOKENS}),"
            f" coalesce(sum(x.nano), 0), sum(iif(x.task = '{REVIEW_TASK}', {_TOKENS}, 0))"
        )
        self.members = {
            row[0]: Member(*row) for row in select.run(db, columns, "GROUP BY x.session")
        }
        links = db.execute(
            "SELECT c.key, p.key FROM session c JOIN session p ON (p.profile, p.id) ="
            " (c.profile, c.parent) WHERE c.profile = ? AND c.parent IS NOT NULL",
            [scope.profile],
        )
        parents = dict(links.fetchall())
        self._roots: dict[int, int] = {}
        self._families: dict[int, list[int]] = {}
        for key, parent in top_down(dict.fromkeys(parents.values()) | parents).items():
            root = self._roots[key] = key if parent is None else self._roots[parent]
            self._families.setdefault(root, []).append(key)

    def family(self, root: int) -> list[int]:
        return self._families.get(root) or [root]

    def reach(
        self, db: sqlite3.Connection, setting: Setting, rules: Regime, now: Regime
    ) -> dict[int, float]:
        """About how much a change bears on each session. It cannot touch one that is left out."""
        key, members = setting.key, list(self.members.values())
        if key.startswith(("tool_output.", "file_read_max_chars")):
            in_chars = key in ("tool_output.max_bytes", "file_read_max_chars")
            over = int(min(rules[key], now[key]) * 0.9) if in_chars else min(rules[key], now[key])
            return self._by_output(db, key != "tool_output.max_bytes", over)
        if setting.job:
            replayed = not key.endswith((".schedule", ".enabled"))
            members = [m for m in members if replayed and m.job == setting.job]
        elif key.startswith("delegation."):
            members = [m for m in members if m.is_child]
        elif key.endswith("nudge_interval") and not 0 < now[key] < (rules[key] or math.inf):
            members = [m for m in members if m.calls >= rules[key] or m.key in self._roots]
        elif key.endswith("nudge_interval") or key.startswith("auxiliary.background_review."):
            return {m.key: m.reviewed for m in members}
        elif key.startswith(("compression.", "auxiliary.compression.", "model.context_length")):
            return {m.key: m.tokens**2 / (m.calls or 1) for m in members}
        elif "toolsets" in key or key.startswith("mcp_servers."):
            return _evenly(members, lambda member: member.calls)
        return _evenly(members, lambda member: member.tokens)

    def _by_output(self, db: sqlite3.Connection, reads: bool, over: int) -> dict[int, float]:
        """The carried tokens of a tool, where one of its results is longer than `over`."""
        select = Select(self._scope, facts=True)
        select.labels = f"tool = '{READ_FILE if reads else TERMINAL}'"
        # A result that came before the window may be carried in it, so all time is searched.
        longest = db.execute(
            "SELECT session, max(largest) FROM fact WHERE largest > ? AND label IN"
            f" (SELECT id FROM label WHERE {select.labels}) GROUP BY session",
            [over],
        )
        cut = {key: 1 - over / largest for key, largest in longest}
        carried = dict(select.run(db, f"x.session, sum({_TOKENS})", "GROUP BY x.session"))
        roots = {self._roots.get(key, key): share for key, share in cut.items()}
        shares = {key: cut.get(key) or roots.get(self._roots.get(key, key)) for key in carried}
        return {k: carried[k] * s for k, s in shares.items() if s and k in self.members}

    def sample(self, sizes: Sequence[Mapping[int, float]]) -> tuple[dict[int, float], int]:
        """The families to replay, each with how many it stands for, and how many there are.

        Each of `sizes` tells how far one change bears on each session. Families are drawn at
        even steps along their running sum, and scaled so that their size is exactly the whole's.
        """
        weights: dict[int, float] = {}
        pools: dict[int, str] = {}
        for size in sizes:
            whole = sum(size.values())
            for key, part in size.items():
                if part > 0:
                    root = self._roots.get(key, key)
                    weights[root] = weights.get(root, 0) + part / whole
                    pools.setdefault(root, self.members[key].pool)
        work = {root: self._work(root) for root in weights}
        if sum(work.values()) <= _ALL_UP_TO or len(weights) <= _FEWEST:
            return dict.fromkeys(weights, 1.0), len(weights)
        # For a given amount of work, this is the chance that leaves the least error.
        merits = {root: weight / math.sqrt(work[root]) for root, weight in weights.items()}
        affordable = _BUDGET / sum(merit * work[root] for root, merit in merits.items())
        rate = max(affordable, _FEWEST / sum(merits.values()))
        certain = {root: 1.0 for root, merit in merits.items() if merit * rate >= 1}
        rest = sorted(weights.keys() - certain, key=lambda root: (pools[root], weights[root], root))
        drawn: dict[int, float] = {}
        running = 0.5
        for root in rest:
            is_hit, running = divmod(running + merits[root] * rate, 1)
            if is_hit or (root == rest[-1] and not drawn):
                drawn[root] = 1 / (merits[root] * rate)
        covered = sum(weights[root] * times for root, times in drawn.items())
        scale = sum(weights[root] for root in rest) / (covered or 1)
        return certain | {root: times * scale for root, times in drawn.items()}, len(weights)

    def _work(self, root: int) -> int:
        if root not in self._families:
            return _CALLS_A_SESSION + self.members[root].calls
        known = (self.members.get(key) for key in self.family(root))
        return sum(_CALLS_A_SESSION + (member.calls if member else 0) for member in known)


def _evenly(members: Sequence[Member], size: Callable[[Member], int]) -> dict[int, float]:
    """Half by size and half by what that size costs, since both savings are asked for."""
    money = {m.key: size(m) * m.nano / (m.tokens or 1) for m in members}
    whole, spent = sum(map(size, members)) or 1, sum(money.values()) or 1
    return {m.key: size(m) / whole + money[m.key] / spent for m in members}
