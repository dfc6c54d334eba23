"""The prompt cache: what reads and writes came to, and where and when it missed."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..data.display import count, moment, money
from ..data.results.bill import (
    LIST_VALUE,
    MONEY,
    TOKENS,
    Row,
    Scope,
    ShownRow,
    Totals,
    bucket_amount,
    bucket_share,
    name_of,
)
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns, amount, cached, number, weights
from .breakdown import day_column
from .panel import ListScreen, Panel
from .session import SessionScreen
from .sessions import SessionsScreen
from .view import Part, View

if TYPE_CHECKING:
    from ..data.results.cache import Loss

_BUCKETS = {
    "cache_read": "cache reads",
    "cache_write": "cache writes",
    "input": "uncached input",
    "output": "output",
}


class BucketsPanel(Panel[str]):
    """The four kinds of token that a provider bills."""

    def __init__(self, classes: str = "") -> None:
        super().__init__(str, self._open, heading="Billed as", classes=classes)

    async def fill(self, view: View, totals: Totals) -> None:
        measure = view.measure.suited_to(totals)
        if measure is LIST_VALUE:  # only money is known by bucket
            measure = TOKENS
        size = partial(bucket_amount, totals, of=TOKENS)
        usd = partial(bucket_amount, totals, of=MONEY)
        weigh = partial(bucket_amount, totals, of=measure)
        share = "share" if measure is view.measure else f"of {measure.label}"
        columns: Columns = [
            Column("Billed as", _BUCKETS.__getitem__, width=14),
            Bar(weigh),
            Column("tokens", lambda bucket: count(size(bucket), totals.estimated), size, 6),
            Column("cost", lambda b: money(totals.usd_by_bucket.get(b), True), usd, 9),
            Column(share, lambda bucket: bucket_share(totals, bucket, measure), weigh, 5, 2),
        ]
        self.show(columns, list(_BUCKETS) if totals.tokens else [], view.nothing)

    def _open(self, bucket: str) -> None:
        if isinstance(self.host, CacheScreen):
            sort = "cached" if bucket == "cache_read" else "uncached"
            self.host.open(SessionsScreen(_BUCKETS[bucket], sort=sort))
        else:
            self.host.open(CacheScreen())


class LossesPanel(Panel["Loss"]):
    def __init__(self) -> None:
        super().__init__(lambda loss: loss.session.ref, self._open)

    async def fill(self, view: View, totals: Totals) -> None:
        from ..data.results.cache import SEARCHED  # it loads the replay

        columns: Columns = [
            Column("Lost the cache", lambda loss: loss.session.name, width=16),
            number("times", lambda loss: loss.times, drop=2),
            Column("worst at", lambda loss: moment(loss.at), lambda loss: loss.at or 0, 12),
            Column("likely cause", lambda loss: loss.cause, width=14, style="$warning"),
            Column("re-sent", lambda loss: count(loss.tokens, True), lambda loss: loss.tokens),
        ]
        among = f" among the {SEARCHED} least cached" if totals.sessions > SEARCHED else ""
        losses = await self.host.ask(view.lens.cache_losses, self.scope)
        self.show(columns, losses, f"No session{among} is known to have lost it.", "re-sent")

    def _open(self, loss: "Loss") -> None:
        self.host.open(SessionScreen(loss.session.ref, loss.session.name, loss.call))


class CacheDaysPanel(Panel[Row]):
    def __init__(self) -> None:
        super().__init__(lambda row: row.name, self._open)

    async def fill(self, view: View, totals: Totals) -> None:
        columns: Columns = [
            day_column("By day"),
            Bar(lambda row: ShownRow(row).cached_fraction),
            cached(drop=0),
            amount("reads", lambda row: row.cache_read, drop=2),
            amount("writes", lambda row: row.cache_write, drop=2),
            amount("input", lambda row: row.input, drop=2),
            *weights(view.measure.suited_to(totals), other_drop=3),
        ]
        days = await self.host.ask(view.lens.group, "day", self.scope)
        self.show(columns, days, view.nothing, "By day")

    @property
    def subject(self) -> Part | None:
        return self._behind(self.current) if self.current else None

    def _behind(self, row: Row) -> Part:
        return Part(name_of(row.name, "day"), replace(self.host.part, day=row.name))

    def _open(self, row: Row) -> None:
        self.host.open(SessionsScreen(*self._behind(row), sort="uncached"))


class CacheScreen(ListScreen):
    ABOUT = (
        "A prompt that is read from the cache costs a fraction of one that is not. A session that "
        "lost the cache opens at the call that re-sent the most, and its chart marks the others. "
        "A day opens its sessions, the most uncached tokens first."
    )
    FIGURES = {
        "reads": "Prompt tokens that came from the cache, at a fraction of the price.",
        "writes": "Prompt tokens that were put into the cache, often at a higher price.",
        "input": "Prompt tokens that were neither read from the cache nor written to it.",
        "times": "How often the session lost its cache.",
        "worst at": "When the most tokens had to be sent again.",
        "re-sent": "The tokens that were billed at the full price because the cache was lost.",
    }
    DEFAULT_CSS = """
    CacheScreen BucketsPanel { height: 6; }
    CacheScreen.-tall LossesPanel { height: auto; max-height: 30%; }
    """
    AUTO_FOCUS = "LossesPanel"
    BY_DAY = False

    def __init__(self) -> None:
        super().__init__("cache", Scope(), BucketsPanel(), LossesPanel(), CacheDaysPanel())
