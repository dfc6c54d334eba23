"""Where the tokens and the money went."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Unpack

from ..hermes.copies import counted_under
from ..ledger.ledger import Ledger
from ..ledger.measure import Measure, measure_for
from ..ledger.views import (
    Dimension,
    FixedCost,
    Gap,
    HomeState,
    JobRow,
    MessageRow,
    MessageText,
    Row,
    Scope,
    SessionDetail,
    SessionRef,
    SessionRow,
    SessionSort,
    Totals,
    UseRow,
)
from ..presenters.headline import Headline
from ..replay.misfit import Misfit
from ..settings import limit_owner, save_limits
from .core import LensCore, Where

if TYPE_CHECKING:
    from ..findings.cache_losses import Loss
    from ..hermes.glance import Glance
    from ..ledger.budget import Budget
    from ..ledger.flame import Level, Tree

_REPORTED: tuple[Dimension, ...] = (
    "category", "source", "model", "provider", "task", "project", "profile", "day"
)  # fmt: skip


@dataclass(frozen=True)
class Report:
    totals: Totals
    unrecorded: Totals  # what Hermes spent and did not count; no part of `totals`
    groups: dict[Dimension, list[Row]]
    misfit: Misfit  # how far the split by category can be trusted

    @property
    def headline(self) -> Headline:
        return Headline(self.totals, self.unrecorded)


class BillMethods(LensCore):
    def homes(self) -> list[HomeState]:
        """Each of several homes, and whether it was read. It is empty for a home that is alone."""
        return self._fresh().homes()

    def report(self, scope: Scope | None = None, **where: Unpack[Where]) -> Report:
        """The totals, and every way of splitting them."""
        from concurrent.futures import ThreadPoolExecutor

        ledger, part = self._billed(scope, where)
        reported: tuple[Dimension, ...] = (
            (*_REPORTED, "home") if self.home.is_several else _REPORTED
        )
        with ThreadPoolExecutor(2) as pool:  # SQLite works without the GIL
            misfit = pool.submit(ledger.misfit, part)
            totals, unrecorded = pool.map(ledger.totals, (part, replace(part, unrecorded=True)))
            groups = pool.map(lambda by: ledger.group(part, by, measure_for(totals)), reported)
        unrecorded.name = "unrecorded"
        by_dimension = dict(zip(reported, groups, strict=True))
        return Report(totals, unrecorded, by_dimension, misfit.result())

    def misfit(self, scope: Scope | None = None, **where: Unpack[Where]) -> Misfit:
        """How far the split by category can be trusted. Its `caution` says so in words."""
        ledger, scope = self._billed(scope, where)
        return ledger.misfit(scope)

    def totals(self, scope: Scope | None = None, **where: Unpack[Where]) -> Totals:
        ledger, scope = self._billed(scope, where)
        return ledger.totals(scope)

    def headline(self, scope: Scope | None = None, **where: Unpack[Where]) -> Headline:
        """What Hermes recorded, and beside it what it did not."""
        ledger, scope = self._billed(scope, where)
        return Headline(ledger.totals(scope), ledger.totals(replace(scope, unrecorded=True)))

    def measure(self, scope: Scope | None = None, **where: Unpack[Where]) -> Measure:
        """Money, list value or tokens: the one that covers the scope, and ranks its lists."""
        ledger, scope = self._billed(scope, where)
        return ledger.measure(scope)

    def group(self, by: Dimension, scope: Scope | None = None, **where: Unpack[Where]) -> list[Row]:
        """Rows that sum to the totals: days in order, all else ranked."""
        ledger, scope = self._billed(scope, where)
        return ledger.group(scope, by)

    def sessions(
        self,
        scope: Scope | None = None,
        sort: SessionSort | None = None,
        limit: int | None = None,
        **where: Unpack[Where],
    ) -> list[SessionRow]:
        ledger, scope = self._billed(scope, where)
        return ledger.sessions(scope, sort, limit)

    def tools(self, scope: Scope | None = None, **where: Unpack[Where]) -> list[UseRow]:
        """What carrying each tool's output cost."""
        ledger, scope = self._billed(scope, where)
        return ledger.tools(scope)

    def skills(self, scope: Scope | None = None, **where: Unpack[Where]) -> list[UseRow]:
        """What carrying each skill cost."""
        ledger, scope = self._billed(scope, where)
        return ledger.skills(scope)

    def jobs(self, scope: Scope | None = None, **where: Unpack[Where]) -> list[JobRow]:
        """Each cron job with its runs."""
        ledger, scope = self._asked(scope, where)
        warnings: list[str] = []
        jobs = ledger.jobs(scope, warnings)
        self._warn(warnings)
        return jobs

    def messages(
        self,
        scope: Scope | None = None,
        order: Literal["cost", "size"] = "cost",
        limit: int = 200,
        measure: Measure | None = None,
        **where: Unpack[Where],
    ) -> list[MessageRow]:
        """The dearest or the largest messages."""
        ledger, scope = self._billed(scope, where)
        return ledger.messages(scope, order, limit, measure)

    def fixed_costs(self, scope: Scope | None = None, **where: Unpack[Where]) -> list[FixedCost]:
        """What each call of a source carries before the user types."""
        ledger, scope = self._billed(scope, where)
        return ledger.fixed_costs(scope)

    def gaps(self, scope: Scope | None = None, **where: Unpack[Where]) -> list[Gap]:
        """Why the provider's bill may be higher."""
        ledger, scope = self._billed(scope, where)
        return ledger.gaps(scope)

    def cache_losses(self, scope: Scope | None = None, **where: Unpack[Where]) -> "list[Loss]":
        """The sessions that lost the prompt cache, and why."""
        from ..findings.cache_losses import cache_losses

        return cache_losses(*self._billed(scope, where))

    def calendar(self, scope: Scope | None = None, **where: Unpack[Where]) -> list[Row]:
        """A row for each day of the window, the idle ones too."""
        from ..ledger.days import calendar

        return calendar(*self._billed(scope, where))

    def categories_by_day(
        self, scope: Scope | None = None, measure: Measure | None = None, **where: Unpack[Where]
    ) -> dict[str, dict[str, float]]:
        from ..ledger.days import categories_by_day

        ledger, scope = self._billed(scope, where)
        return categories_by_day(ledger, scope, measure or ledger.measure(scope))

    def day_totals(self, days_ago: int, scope: Scope | None = None, **where: Unpack[Where]) -> Row:
        """One calendar day, whatever the scope's window."""
        from ..ledger.days import day_totals

        return day_totals(*self._billed(scope, where), days_ago)

    def flame(
        self,
        levels: "Sequence[Level]",
        scope: Scope | None = None,
        measure: Measure | None = None,
        compare: bool = False,
        **where: Unpack[Where],
    ) -> "Tree":
        """The bill as a tree that is read as it is opened. `compare` adds the window before."""
        from ..ledger.flame import Tree

        return Tree(*self._billed(scope, where), levels, measure, compare)

    def glance(self, scope: Scope | None = None, **where: Unpack[Where]) -> "Glance":
        """Rough totals from Hermes's own counters, which need no ledger."""
        from ..hermes.glance import glance

        scope = self.scope(scope, **where)
        return glance(self.home.select(scope.profile), scope.window, self.home.profiles)

    def budget(self) -> "Budget":
        """Today's and this month's spend against the limits, the forecast, and unusual days."""
        from ..ledger.budget import budget_of

        return budget_of(self._fresh(), self.settings, self.profile)

    def save_limits(self, **limits: float | None) -> None:
        """Set limits such as `daily_usd`, or remove them with None, for the chosen profile."""
        save_limits(limit_owner(self.home, self.profile), limits)
        self._reload_settings()

    def session(self, ref: SessionRef) -> SessionDetail:
        """One whole session, call by call and message by message."""
        return self._fresh().session(ref)

    def openings(self, ref: SessionRef) -> dict[int, str]:
        """How each message of a session begins, by its id."""
        return self._ledger.transcript(ref)

    def read_message(self, row: MessageRow) -> MessageText:
        return self._ledger.read_message(row)

    def _billed(self, scope: Scope | None, where: Where) -> tuple[Ledger, Scope]:
        """A profile that has the very store of another has its bill too."""
        ledger, scope = self._asked(scope, where)
        return ledger, replace(scope, profile=counted_under(self.home.profiles, scope.profile))
