"""A part of the bill day by day, stacked by category. Tall terminals show it above the lists."""

from dataclasses import replace
from datetime import date
from itertools import groupby

from ..data.results.bill import (
    Grain,
    Measure,
    Row,
    Scope,
    ShownRow,
    grain_of,
    name_of,
    narrowed,
    period_name,
    summed,
)
from ..widgets.captions import legend
from ..widgets.chart import Chart, Stack
from .base import Hosted
from .view import Part, View


class DayChart(Chart, Hosted):
    DEFAULT_CSS = "DayChart { height: 12; }"

    def __init__(self) -> None:
        super().__init__("Day by day", self._open, classes="tall")
        self.days: list[Row] = []
        self.grain: Grain = "day"  # a long range has a column for each week or month

    async def fill(self, view: View, scope: Scope, measure: Measure) -> None:
        """The days come at once; their categories take a query each."""
        host, first = self.host, not self.days
        days = await host.ask(view.lens.calendar, scope)
        one_colour = scope.category or scope.unrecorded
        if first or one_colour:
            self._draw_days(days, {}, scope, measure)
        if not one_colour:
            parts = await host.ask(view.lens.categories_by_day, scope, measure)
            self._draw_days(days, parts, scope, measure)

    def _draw_days(
        self, days: list[Row], parts: dict[str, dict[str, float]], scope: Scope, measure: Measure
    ) -> None:
        self.grain = grain = grain_of(days)
        if grain != "day":
            days, parts = _folded(days, parts, grain)

        def stack(day: Row) -> Stack:
            label = name_of(day.name, grain)
            label = label if grain == "month" else label.rpartition(" ")[0]
            own = parts.get(day.name) or {scope.category or "": measure.of(day)}
            figure = measure.show(day) if day.tokens else "nothing"
            if not (recording and day.tokens):
                return Stack(own, label, figure=figure)
            shown = ShownRow(day)
            figure = f"{figure}, {shown.recorded}"
            return Stack(own, label, figure=figure, hatched=shown.backfilled_fraction)

        # Without the recorder all is backfilled, and there is nothing to tell apart.
        recording = any(day.recorded_tokens for day in days)
        self.days, unsure = days, any(day.tokens and measure.estimated(day) for day in days)
        stacks = list(map(stack, days))
        self.heading = f"{grain.title()} by {grain}"
        self.show(
            stacks,
            lambda top: measure.spell(top, unsure),
            "Nothing was spent in this window.",
            legend({category for stack in stacks for category in stack.parts}, self.app.no_color),
        )

    @property
    def subject(self) -> Part | None:
        return self._behind(self.cursor) if self.days else None

    def _behind(self, index: int) -> Part:
        name, grain = self.days[index].name, self.grain
        return Part(name_of(name, grain), narrowed(self.host.part, grain, name))

    def _open(self, index: int) -> None:
        from .sessions import SessionsScreen  # which shows this chart

        self.host.open(SessionsScreen(*self._behind(index)))


def _folded(
    days: list[Row], parts: dict[str, dict[str, float]], grain: Grain
) -> tuple[list[Row], dict[str, dict[str, float]]]:
    rows, sums = [], dict[str, dict[str, float]]()
    for name, group in groupby(days, lambda day: period_name(date.fromisoformat(day.name), grain)):
        own = list(group)
        recorded = sum(day.recorded_tokens or 0 for day in own)
        rows.append(replace(summed(own), name=name, recorded_tokens=recorded))
        amounts = sums.setdefault(name, {})
        for day in own:
            for category, amount in parts.get(day.name, {}).items():
                amounts[category] = amounts.get(category, 0) + amount
    return rows, sums
