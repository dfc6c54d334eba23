"""The prompt cache: what reads and writes came to, and the days on which it missed."""

from dataclasses import replace

from ..data.display import count, money, percent
from ..data.ledger.naming import name_of
from ..data.ledger.views import Row, Scope, Totals
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns, amount, cached, weights
from .breakdown import day_column
from .panel import NOTHING, ListScreen, Panel
from .sessions import SessionsScreen
from .view import View

_BUCKETS = {
    "cache_read": "cache reads",
    "cache_write": "cache writes",
    "input": "plain input",
    "output": "output",
}


class BucketsPanel(Panel[str]):
    """The four kinds of token that a provider bills."""

    def __init__(self, classes: str = "") -> None:
        super().__init__(str, self._open, classes=classes)

    async def fill(self, view: View, totals: Totals) -> None:
        def size(bucket: str) -> int:
            return int(getattr(totals, bucket))

        def usd(bucket: str) -> float:
            return totals.usd_by_bucket.get(bucket, 0)

        by_money = view.measure.suited_to(totals).name == "money"
        weigh, whole = (usd, totals.usd or 0) if by_money else (size, totals.tokens)
        columns: Columns = [
            Column("Billed as", _BUCKETS.__getitem__, width=12),
            Bar(weigh),
            Column("tokens", lambda bucket: count(size(bucket), totals.estimated), size, 6),
            Column("cost", lambda b: money(totals.usd_by_bucket.get(b), True), usd, 9),
            Column("share", lambda bucket: percent(weigh(bucket), whole, by_money), weigh, 5, 2),
        ]
        self.show(columns, list(_BUCKETS) if totals.tokens else [], NOTHING)

    def _open(self, bucket: str) -> None:
        if isinstance(self.host, CacheScreen):
            sort = "cached" if bucket == "cache_read" else "uncached"
            self.host.open(SessionsScreen(_BUCKETS[bucket], sort=sort))
        else:
            self.host.open(CacheScreen())


class CacheDaysPanel(Panel[Row]):
    def __init__(self) -> None:
        super().__init__(lambda row: row.name, self._open)

    async def fill(self, view: View, totals: Totals) -> None:
        columns: Columns = [
            day_column("By day"),
            Bar(lambda row: row.cache_read / (row.prompt or 1), lambda row: "$success"),
            cached(drop=0),
            amount("reads", lambda row: row.cache_read, drop=2),
            amount("writes", lambda row: row.cache_write, drop=2),
            amount("plain", lambda row: row.input, drop=2),
            *weights(view.measure.suited_to(totals), other_drop=3),
        ]
        self.show(columns, await self.host.ask(view.ledger.group, self.scope, "day"), "", "By day")

    def _open(self, row: Row) -> None:
        part = replace(self.host.part, day=row.name)
        self.host.open(SessionsScreen(name_of(row.name, "day"), part, sort="uncached"))


class CacheScreen(ListScreen):
    ABOUT = (
        "A prompt that is read from the cache costs a fraction of one that is not. A day opens its "
        "sessions, the most uncached tokens first; a session's chart marks each call that lost "
        "the cache, with the likely cause."
    )
    DEFAULT_CSS = "CacheScreen BucketsPanel { height: 5; margin-bottom: 1; }"
    AUTO_FOCUS = "CacheDaysPanel"

    def __init__(self) -> None:
        super().__init__("cache", Scope(), BucketsPanel(), CacheDaysPanel())
