"""Which conversations a what-if replays: all while they are few, else a sample by size."""

import math
import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..hermes.records import REVIEW_TASK
from ..ledger.selecting import Select
from ..ledger.views import Scope
from ..trees import top_down

# In calls, of which loading a session costs a few.
_ALL_UP_TO, _CALLS_A_SESSION = 10_000, 8
TOKENS = "x.input + x.cache_read + x.cache_write + x.output"


class _SampleSize(NamedTuple):
    calls: float
    fewest: int  # families

    def shared_by(self, number: int) -> "_SampleSize":
        return _SampleSize(self.calls / number, max(2, self.fewest // number))


# The runs of one job are much alike, so fewer of them will do.
_OF_CHATS, _OF_JOBS = _SampleSize(5000, 40), _SampleSize(1500, 40)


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
        self.scope, select = scope, Select(scope)
        select.tests[0] = "n.derived IS NOT NULL"  # in place of the test for recorded spend
        columns = (
            f"x.session, n.pool, n.job, n.parent IS NOT NULL, sum(x.calls), sum({TOKENS}),"
            f" coalesce(sum(x.nano), 0), sum(iif(x.task = '{REVIEW_TASK}', {TOKENS}, 0))"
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
        self.roots: dict[int, int] = {}  # of each session that has a family
        self._families: dict[int, list[int]] = {}
        for key, parent in top_down(dict.fromkeys(parents.values()) | parents).items():
            root = self.roots[key] = key if parent is None else self.roots[parent]
            self._families.setdefault(root, []).append(key)

    def family(self, root: int) -> list[int]:
        return self._families.get(root) or [root]

    def root_of(self, key: int) -> int:
        return self.roots.get(key, key)

    def sample(self, sizes: Sequence[Mapping[int, float]]) -> tuple[dict[int, float], int]:
        """The families to replay, each with how many it stands for, and how many there are.

        Each of `sizes` tells how far one change bears on each session.
        """
        strata, pools = self._weights_by_job(sizes)
        work = {root: self._work(root) for root in pools}
        if sum(work.values()) <= _ALL_UP_TO:
            return dict.fromkeys(work, 1.0), len(work)
        jobs = len({member.job for member in self.members.values() if member.job})
        drawn: dict[int, float] = {}
        for job, weights in strata.items():
            size = _OF_JOBS.shared_by(jobs) if job else _OF_CHATS
            if len(weights) <= size.fewest or sum(map(work.__getitem__, weights)) <= 2 * size.calls:
                drawn |= dict.fromkeys(weights, 1.0)
            else:
                drawn |= _drawn(weights, work, pools, size)
        return drawn, len(work)

    def _weights_by_job(
        self, sizes: Sequence[Mapping[int, float]]
    ) -> tuple[dict[str | None, dict[int, float]], dict[int, str]]:
        """Each job is drawn from by itself, so a change to one moves the sample of no other.

        Else the noise of a new sample of everything would pass for that small change's saving.
        """
        strata: dict[str | None, dict[int, float]] = {}
        pools: dict[int, str] = {}
        for size in sizes:
            parts: dict[str | None, list[tuple[int, float]]] = {}
            for key, part in size.items():
                if part > 0:
                    root, member = self.root_of(key), self.members[key]
                    job = self.members[root].job if root in self.members else None
                    parts.setdefault(job, []).append((root, part))
                    pools.setdefault(root, member.pool)
            for job, own in parts.items():
                weights, whole = strata.setdefault(job, {}), sum(part for _, part in own)
                for root, part in own:
                    weights[root] = weights.get(root, 0) + part / whole
        return strata, pools

    def _work(self, root: int) -> int:
        if root not in self._families:
            return _CALLS_A_SESSION + self.members[root].calls
        known = (self.members.get(key) for key in self.family(root))
        return sum(_CALLS_A_SESSION + (member.calls if member else 0) for member in known)


def _drawn(
    weights: Mapping[int, float],
    work: Mapping[int, int],
    pools: Mapping[int, str],
    size: _SampleSize,
) -> dict[int, float]:
    """Families at even steps along their running sum, scaled so that their size is the whole's."""
    # For a given amount of work, this is the chance that leaves the least error.
    merits = {root: weight / math.sqrt(work[root]) for root, weight in weights.items()}
    affordable = size.calls / sum(merit * work[root] for root, merit in merits.items())
    rate = max(affordable, size.fewest / sum(merits.values()))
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
    return certain | {root: times * scale for root, times in drawn.items()}
