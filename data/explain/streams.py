"""The bill of a window by who spent it: a cron job, or else a source such as `telegram`."""

import sqlite3
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..hermes.records import MAIN_TASK
from ..ledger.database import recall
from ..ledger.selecting import Select
from ..ledger.views import Scope
from ..model import Usage
from .effects import Buckets, Calls, spread


class Spender(NamedTuple):
    """A job of one profile, or a source of any."""

    source: str = ""
    profile: str = ""
    job: str = ""

    def within(self, scope: Scope) -> Scope:
        if self.job:
            return replace(scope, profile=self.profile, job=self.job)
        return replace(scope, source=self.source)

    def select(self, scope: Scope, facts: bool = False) -> Select:
        select = Select(scope, facts)
        select.values |= {"spender": self.job or self.source, "its_profile": self.profile}
        own = "profile = :its_profile AND job" if self.job else "job IS NULL AND source"
        select.tests.append(f"x.session IN (SELECT key FROM session WHERE {own} = :spender)")
        return select


class Part(NamedTuple):
    """What one model was billed for one task of one spender."""

    usage: Usage
    money: Buckets  # nano-dollars
    sessions: int

    @property
    def calls(self) -> int:
        """Older stores lack the number of calls."""
        return self.usage.calls or self.sessions

    @property
    def tokens(self) -> Buckets:
        usage = self.usage
        return Buckets(usage.input + usage.cache_write, usage.cache_read, usage.output)

    def spent(self) -> Calls:
        return Calls(self.calls, self.tokens, self.money)

    def included(self) -> Calls:
        return Calls(self.calls, self.tokens, spread(self.usage.included_nano or 0, self.tokens))


@dataclass
class Spending:
    """Of one spender."""

    tasks: dict[str, dict[str, Part]] = field(default_factory=dict)  # then by model
    runs: int = 0  # the sessions that it began, without their children

    def of(self, task: str) -> Calls:
        return sum((part.spent() for part in self.tasks.get(task, {}).values()), Calls())

    @property
    def main(self) -> Calls:
        return self.of(MAIN_TASK)


_WHO = (
    "iif(n.job IS NULL, n.source, '') AS its_source,"
    " iif(n.job IS NULL, '', n.profile) AS its_profile, coalesce(n.job, '') AS its_job"
)


def spending_in(db: sqlite3.Connection, scope: Scope) -> dict[Spender, Spending]:
    found: dict[Spender, Spending] = {}
    select = Select(scope)
    for whole, (*who, task, model, read, output, sessions) in select.sums(
        db,
        f"{_WHO}, x.task, x.model, sum(x.read_nano), sum(x.output_nano), count(DISTINCT x.session)",
        "GROUP BY its_source, its_profile, its_job, x.task, x.model",
    ):
        money = Buckets((whole.usage.nano or 0) - read - output, read, output)
        if whole.usage.tokens or whole.usage.nano:
            tasks = found.setdefault(Spender(*who), Spending()).tasks
            tasks.setdefault(task, {})[model] = Part(whole.usage, money, sessions)
    select.tests.append("n.parent IS NULL")
    for *who, runs in select.run(db, f"{_WHO}, count(DISTINCT x.session)", "GROUP BY 1, 2, 3"):
        if Spender(*who) in found:
            found[Spender(*who)].runs = runs
    return found


def job_names(db: sqlite3.Connection, profile: str) -> dict[str, str]:
    """By their ids. Those of removed jobs are among them."""
    return recall(db, f"job names of {profile}", dict[str, str], {})
