"""A part of the bill day by day, stacked by category. Tall terminals show it above the lists."""

from dataclasses import replace

from ..data.results.bill import Measure, Row, Scope, ShownRow, name_of
from ..widgets.chart import Chart, Stack
from .base import Hosted
from .view import View


class DayChart(Chart, Hosted):
    DEFAULT_CSS = "DayChart { height: 10; }"

    def __init__(self) -> None:
        super().__init__(self._open, classes="tall")
        self.days: list[Row] = []
        self.categories: set[str] = set()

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
        def stack(day: Row) -> Stack:
            date = name_of(day.name, "day").rpartition(" ")[0]
            own = parts.get(day.name) or {scope.category or "": measure.of(day)}
            figure = measure.show(day) if day.tokens else "nothing"
            if not (recording and day.tokens):
                return Stack(own, date, figure=figure)
            shown = ShownRow(day)
            figure = f"{figure}, {shown.recorded}"
            return Stack(own, date, figure=figure, hatched=shown.backfilled_fraction)

        # Without the recorder all is backfilled, and there is nothing to tell apart.
        recording = any(day.recorded_tokens for day in days)
        self.days, unsure = days, any(day.tokens and measure.estimated(day) for day in days)
        stacks = list(map(stack, days))
        self.categories = {category for stack in stacks for category in stack.parts}
        self.show(
            stacks, lambda top: measure.spell(top, unsure), "Nothing was spent in this window."
        )

    def _open(self, index: int) -> None:
        from .sessions import SessionsScreen  # which shows this chart

        day = self.days[index].name
        self.host.open(SessionsScreen(name_of(day, "day"), replace(self.host.part, day=day)))
