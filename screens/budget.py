"""Budgets: the limits and their pace, the month's forecast, and unusual days."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from ..data.display import percent
from ..data.results import LensError
from ..data.results.bill import MONEY, TOKENS, Scope, Window
from ..data.results.budget import (
    Budget,
    Limit,
    Period,
    UnusualDay,
    read_amount,
    setting_of,
    window_so_far,
)
from ..widgets.captions import Caption, stat, unrecorded, weighed
from ..widgets.columns import Bar, Column
from ..widgets.dialogs import Prompt
from ..widgets.figures import Columns
from ..widgets.paint import text
from ..widgets.pane import Pane
from ..widgets.table import Table
from .base import LensScreen
from .sessions import sessions_below
from .view import View

_COLOURS = {
    "over": "$error",
    "heading over": "$warning",
    "unknown": "$warning",
    "on pace": "$success",
}
_ADVICE = "5 or 12.50 is dollars; 20M or 500k is tokens. Leave it empty to have no limit."


def alerts(budget: Budget) -> Iterator[Content]:
    """For the Overview: the limit under most strain, and the latest unusual day."""
    if limit := max(
        budget.limits, key=lambda it: (it.is_over, it.forecast / it.limit), default=None
    ):
        yield stat(limit.used, f"of {limit.name}, {limit.state}", f"bold {_COLOURS[limit.state]}")
    if budget.ignored:
        yield stat("!", "a limit cannot be read", "bold $warning")
    for day in budget.unusual[:1]:
        yield stat(day.name, f"was {day.times:,.0f}× a typical day", "bold $warning")


def _caveat(budget: Budget) -> Content:
    if budget.unread:
        return text(
            "A store could not be read, so these may be too low. Press ! to see why.", "$warning"
        )
    if budget.ignored:
        return text("A limit in the settings could not be read. Press ! to see why.", "$warning")
    return text("The forecast and the limits count unrecorded spend too.", "$muted")


def _whole(day: UnusualDay) -> Scope:
    """Also where it lies outside the window."""
    return Scope(Window.of_day(date.fromisoformat(day.row.name)), day=day.row.name)


class BudgetScreen(LensScreen):
    ABOUT = (
        "Limits apply to whichever home you look at. One that is set while a single profile is "
        "shown binds that profile alone. "
        "They count all that the provider bills, unrecorded reviews included. The forecast adds "
        "the mean of the last 14 days for each day left. An unusual day cost three times the "
        "median of the four weeks before it, and clearly more than nearly all of those days. "
        "Enter on one explains it against a typical day."
    )
    FIGURES = {
        "spent": "What the limit's day or month has cost so far.",
        "used": "That, as a share of the limit.",
        "time gone": "The share of the day or month that has passed.",
        "forecast": "What the day or month will have cost at its end.",
        "typical day": "The median day of the four weeks before.",
        "times that": "The unusual day, divided by a typical one.",
    }
    DEFAULT_CSS = """
    BudgetScreen {
        #headline { height: 4; }
        #limits { height: auto; }
    }
    """
    BINDINGS = [
        Binding("D", "limit('daily')", "daily limit", tooltip="Set or clear the daily limit"),
        Binding("M", "limit('monthly')", "monthly limit", tooltip="Set or clear the monthly limit"),
        Binding("c", "guard", "caps", tooltip="Try caps on this history, and set them"),
    ]
    AUTO_FOCUS = "#days"
    IGNORES = ("window",)
    crumb = "budget"

    def __init__(self) -> None:
        super().__init__()
        self.limits: Table[Limit] = Table(
            lambda limit: limit.name, lambda it: self._edit(it.period, it.profile), id="limits"
        )
        self.days: Table[UnusualDay] = Table(
            lambda day: day.row.name, self._open_day, id="days", classes="leads"
        )
        self.below = sessions_below()

    def compose_body(self) -> ComposeResult:
        yield Caption("Budget", id="headline")
        yield self.limits
        yield self.days
        yield self.below

    def measured(self, view: View) -> Scope:
        return Scope(window_so_far("monthly"), view.profile)

    async def load(self, view: View) -> None:
        budget = await self.ask(view.lens.budget)
        measure = view.measure.suited_to(budget.month)
        today = await self.ask(view.lens.headline, Scope(window_so_far("daily"), view.profile))
        month = await self.ask(view.lens.headline, self.measured(view))
        self.query_one("#headline", Caption).show(
            [weighed(measure, today.recorded, "today"), unrecorded(today, measure)],
            [weighed(measure, month.recorded, "this month"), unrecorded(month, measure)],
            [weighed(measure, budget.forecast, "by the month's end")],
            [_caveat(budget)],
        )
        widest = max([20, *(len(limit.name) for limit in budget.limits)])
        limits: Columns = [
            Column("Limits", lambda limit: limit.name, width=min(widest, 40)),
            Column("state", lambda limit: text(limit.state, _COLOURS[limit.state]), width=12),
            Column("spent", lambda limit: limit.shown, lambda limit: limit.spent),
            Column("used", lambda limit: limit.used, lambda limit: limit.spent / limit.limit),
            Column("time gone", lambda it: percent(it.elapsed, 1), lambda it: it.elapsed, drop=1),
            Column(
                "forecast", lambda it: it.measure.spell(it.forecast, True), lambda it: it.forecast
            ),
        ]
        none = "None could be read." if budget.ignored else "None is set."
        self.limits.show(limits, budget.limits, f"{none} Press D for a day's, or M for a month's.")

        days: Columns = [
            Column("Unusual days", lambda day: day.name),
            Column(
                "typical day",
                lambda day: budget.measure.spell(budget.usual(day), True),
                budget.usual,
            ),
            Column("times that", lambda day: f"{day.times:,.0f}×", lambda day: day.times),
            Column("tokens", lambda day: TOKENS.show(day.row), lambda day: day.row.tokens),
            Column("cost", lambda day: MONEY.show(day.row), lambda day: day.row.rank),
            Bar(lambda day: measure.of(day.row)),
        ]
        self.days.show(days, budget.unusual, "None in the last 30 days.")

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.days:
            day = self.days.current
            self.below.follow(f"Sessions: {day and day.name}", day and _whole(day))

    def _open_day(self, day: UnusualDay) -> None:
        from .compare import CompareScreen  # the first screen does not wait for it

        usual = Window.of_day(date.fromisoformat(day.usual_day))
        self.open(CompareScreen(_whole(day), usual, day.name))

    def action_guard(self) -> None:
        from .guard import GuardScreen  # the first screen does not wait for it

        self.open(GuardScreen())

    def action_limit(self, period: Period) -> None:
        self._edit(period, self.view.profile)

    def _edit(self, period: Period, profile: str | None) -> None:
        title = f"The {period} limit of {profile}" if profile else f"The {period} limit"
        self.app.push_screen(Prompt(title, _ADVICE, partial(self._save, period, profile)))

    def _save(self, period: Period, profile: str | None, words: str) -> None:
        limits: dict[str, float | None] = {setting_of(period, m): None for m in (MONEY, TOKENS)}
        if words.strip():
            measure, amount = read_amount(words)
            limits = {setting_of(period, measure): amount}
        try:
            settings = self.view.lens.remember_limits(profile, limits)
        except OSError as error:
            raise LensError(f"The limit is not saved: {error}") from error
        self.shell.change_view(replace(self.shell.view, settings=settings))
