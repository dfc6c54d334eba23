"""The overview as plain HTML, which reads without scripts. Text is escaped where it is placed."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

from ...data.display import count, percent, plural
from ...data.ledger.days import calendar, categories_by_day
from ...data.ledger.ledger import Ledger
from ...data.ledger.measure import MONEY, cost, tokens
from ...data.ledger.naming import name_of
from ...data.ledger.views import Dimension, Row, Scope, SessionSort
from ...data.replay.categories import CATEGORIES
from .names import Names

MOST_ROWS, MOST_DAYS = 12, 120
_GROUPS: tuple[Dimension, ...] = ("model", "source", "project", "task", "profile")


class Overview:
    def __init__(self, ledger: Ledger, scope: Scope, names: Names) -> None:
        self.ledger, self.scope, self.names = ledger, scope, names
        self.totals = ledger.totals(scope)
        self.measure = MONEY.suited_to(self.totals)

    def headline(self) -> str:
        totals = self.totals
        hidden = self.ledger.totals(replace(self.scope, unrecorded=True))
        figures = {
            "billed" if totals.usd_basis == "billed" else "spent": cost(totals),
            "tokens": tokens(totals),
            "of the prompts cached": percent(totals.cache_read, totals.prompt, totals.estimated),
            "sessions": f"{totals.sessions:,}",
        }
        caveats = [
            f"{MONEY.suited_to(hidden).show(hidden)} that Hermes did not record"
            * bool(hidden.tokens),
            f"{count(totals.unpriced_tokens)} tokens without a price"
            * bool(totals.unpriced_tokens),
            f"{count(totals.included_tokens)} tokens in a subscription"
            * bool(totals.included_tokens),
            plural(totals.unmetered_sessions, "unmetered session")
            * bool(totals.unmetered_sessions),
        ]
        stats = "".join(f"<p><b>{escape(value)}</b> {name}</p>" for name, value in figures.items())
        more = "; ".join(filter(None, caveats))
        note = (
            f"Not in the cost: {more}."
            if more
            else "No calls in this window." * (not totals.tokens)
        )
        return f'<div class="figures">{stats}</div><p class="note">{escape(note)}</p>'

    def days(self) -> str:
        days, measure = calendar(self.ledger, self.scope)[-MOST_DAYS:], self.measure
        if len(days) < 2 or not (top := max(map(measure.of, days))):
            return ""
        parts, columns = categories_by_day(self.ledger, self.scope, measure), []
        for day in days:
            amounts = parts.get(day.name, {})
            stack = "".join(
                f'<i class="c-{category}" style="height:{amounts[category] / top:.2%}"></i>'
                for category in CATEGORIES
                if amounts.get(category)
            )
            label = f"{name_of(day.name, 'day')}: {measure.show(day) if day.tokens else 'nothing'}"
            columns.append(f'<div title="{escape(label)}">{stack}</div>')
        legend = "".join(
            f'<span><i class="c-{category}"></i>{name_of(category, "category")}</span>'
            for category in CATEGORIES
            if any(category in amounts for amounts in parts.values())
        )
        first, last = (name_of(day.name, "day") for day in (days[0], days[-1]))
        return (
            f"<section><h2>Day by day <small>up to {escape(measure.spell(top, False))}</small></h2>"
            f'<div class="days">{"".join(columns)}</div>'
            f'<p class="axis"><span>{first}</span><span>{last}</span></p>'
            f'<p class="legend">{legend}</p></section>'
        )

    def tables(self) -> str:
        ledger, scope, names = self.ledger, self.scope, self.names
        sort: SessionSort = "cost" if self.measure is MONEY else "tokens"
        sessions = ledger.sessions(scope, sort, MOST_ROWS)
        categories = [(name_of(r.name, "category"), r) for r in ledger.group(scope, "category")]
        tables = [
            self._table("Where it went", categories, coloured=True),
            self._table("Top sessions", [(names.session(row), row) for row in sessions]),
        ]
        for by in _GROUPS:
            rows = [(names.of(name_of(row.name, by), by), row) for row in ledger.group(scope, by)]
            tables += [self._table(f"By {by}", rows)] * (len(rows) > 1 or by == "model")
        jobs = [(names.of(job.name, "job"), job) for job in ledger.jobs(scope) if job.tokens]
        return "".join([*tables, self._table("Cron jobs", jobs)])

    def _table(self, title: str, rows: Sequence[tuple[str, Row]], coloured: bool = False) -> str:
        if not rows:
            return ""
        measure = self.measure
        shown = sorted(rows, key=lambda item: measure.rank(item[1]), reverse=True)[:MOST_ROWS]
        top = measure.of(shown[0][1]) or 1
        body = "".join(
            f'<tr><th title="{escape(name)}">{escape(name)}</th><td class="bar">'
            f'<i class="c-{escape(row.name) * coloured}" style="width:{measure.of(row) / top:.1%}">'
            f"</i></td><td>{escape(measure.share(row, self.totals))}</td>"
            f"<td>{escape(tokens(row))}</td><td>{escape(cost(row))}</td></tr>"
            for name, row in shown
        )
        rest = f" <small>the top {MOST_ROWS} of {len(rows):,}</small>" * (len(rows) > MOST_ROWS)
        return (
            f"<section><h2>{title}{rest}</h2><table><thead><tr><th></th><td class=bar></td>"
            f"<td>share</td><td>tokens</td><td>cost</td></tr></thead>{body}</table></section>"
        )
