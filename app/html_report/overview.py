"""The overview as plain HTML, which reads without scripts. Text is escaped where it is placed."""

from collections.abc import Iterator, Sequence
from html import escape

from ...data.display import count, plural
from ...data.lens import Lens
from ...data.results.bill import (
    CATEGORIES,
    TOKENS,
    UNRECORDED,
    Dimension,
    Headline,
    Row,
    Scope,
    ShownRow,
    name_of,
)
from .names import Names

MOST_ROWS, MOST_DAYS = 12, 120
_GROUPS: tuple[Dimension, ...] = ("model", "source", "project", "task", "profile")


class Overview:
    def __init__(self, lens: Lens, scope: Scope, names: Names) -> None:
        self.lens, self.scope, self.names = lens, scope, names
        self.totals = lens.totals(scope)
        self._headline = Headline(self.totals, lens.totals(scope, unrecorded=True))
        self.measure = self._headline.measure
        self._worth = self.measure.worth

    def headline(self) -> str:
        totals, shown = self.totals, ShownRow(self.totals)
        measure, headline = self.measure, self._headline
        spent = "billed" if totals.usd_basis == "billed" else "spent"
        figures = {measure.unit or spent: measure.show(totals)}
        if headline.more:
            figures[UNRECORDED] = headline.more_in(measure)
        if totals.usd is not None or measure is TOKENS:
            figures[spent] = shown.cost
        figures |= {
            "tokens": shown.tokens,
            "of the prompts cached": shown.cached,
            "sessions": f"{totals.sessions:,}",
        }
        stats = "".join(f"<p><b>{escape(value)}</b> {name}</p>" for name, value in figures.items())
        if left_out := "; ".join(self._not_in_the_cost()):
            note = f"Not in the cost: {left_out}."
        else:
            note = "" if totals.tokens else "No calls in this window."
        if totals.tokens:
            note = f"Ranks and shares are of {measure.label}. {note}".strip()
        if caution := self.lens.misfit(self.scope).caution:
            note = f"{note} {caution}".strip()
        return f'<div class="figures">{stats}</div><p class="note">{escape(note)}</p>'

    def _not_in_the_cost(self) -> Iterator[str]:
        totals = self.totals
        if totals.unpriced_tokens:
            yield f"{count(totals.unpriced_tokens)} tokens without a price"
        if totals.included_tokens:
            yield f"{count(totals.included_tokens)} tokens in a subscription"
        if totals.unmetered_sessions:
            yield plural(totals.unmetered_sessions, "unmetered session")

    def days(self) -> str:
        days, measure = self.lens.calendar(self.scope)[-MOST_DAYS:], self.measure
        if len(days) < 2 or not (top := max(map(measure.of, days))):
            return ""
        parts, columns = self.lens.categories_by_day(self.scope, measure), []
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
        lens, scope, names = self.lens, self.scope, self.names
        sessions = lens.sessions(scope, self.measure.sort, MOST_ROWS)
        categories = [(name_of(r.name, "category"), r) for r in lens.group("category", scope)]
        tables = [
            self._table("Where it went", categories, coloured=True),
            self._table("Top sessions", [(names.session(row), row) for row in sessions]),
        ]
        for by in _GROUPS:
            rows = [(names.of(name_of(row.name, by), by), row) for row in lens.group(by, scope)]
            if len(rows) > 1 or by == "model":
                tables.append(self._table(f"By {by}", rows))
        jobs = [(names.of(job.name, "job"), job) for job in lens.jobs(scope) if job.tokens]
        return "".join([*tables, self._table("Cron jobs", jobs)])

    def _table(self, title: str, rows: Sequence[tuple[str, Row]], coloured: bool = False) -> str:
        if not rows:
            return ""
        measure = self.measure
        shown = sorted(rows, key=lambda item: measure.rank(item[1]), reverse=True)[:MOST_ROWS]
        top = measure.of(shown[0][1]) or 1
        body = "".join(self._line(name, row, top, coloured) for name, row in shown)
        rest = f" <small>the top {MOST_ROWS} of {len(rows):,}</small>" if rows[MOST_ROWS:] else ""
        return (
            f"<section><h2>{title}{rest}</h2><table><thead><tr><th></th><td class=bar></td>"
            f"<td>share</td><td>tokens</td><td>{self._worth.heading}</td></tr></thead>{body}</table></section>"
        )

    def _line(self, name: str, row: Row, top: float, coloured: bool) -> str:
        shown, colour = ShownRow(row), escape(row.name) if coloured else ""
        cells = shown.share(self.totals, self.measure), shown.tokens, self._worth.show(row)
        return (
            f'<tr><th title="{escape(name)}">{escape(name)}</th><td class="bar">'
            f'<i class="c-{colour}" style="width:{self.measure.of(row) / top:.1%}"></i></td>'
            f"{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"
        )
