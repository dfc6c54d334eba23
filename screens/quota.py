"""A subscription's use in rolling windows, now and at its peaks."""

from collections.abc import Iterator
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content

from ..data.display import moment, money
from ..data.lens import Lens
from ..data.results.bill import LIST_VALUE, TOKENS, Row, Scope, SessionRow
from ..data.results.explaining import Subscription
from ..widgets.captions import Caption, stat, weighed
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns
from ..widgets.paint import text
from ..widgets.pane import Pane
from ..widgets.table import Table
from .base import LensScreen
from .sessions import PickedSessionsPanel, PickedSessionsScreen
from .view import View

_NONE = "No call in this window was covered by a subscription."


class _Stretch(NamedTuple):
    name: str
    row: Row
    scope: Scope


def _stretches(plan: Subscription) -> Iterator[_Stretch]:
    for window in plan.windows:
        for which, row, span in (
            ("last", window.now, window.now_span),
            ("fullest", window.peak, window.peak_span),
        ):
            name = f"{plan.provider}: {which} {window.name}"
            yield _Stretch(name, row, Scope(span, provider=plan.provider))


def _covered(lens: Lens, scope: Scope) -> list[SessionRow]:
    """The same provider may also have been paid by the token."""
    return [row for row in lens.sessions(scope) if row.included_tokens]


def _worth(plan: Subscription) -> list[Content]:
    facts = [text(plan.provider, "bold $accent"), weighed(TOKENS, plan.used, "")]
    if plan.value_usd is not None:
        facts.append(stat(money(plan.value_usd, True), "at list prices"))
    if plan.fee_usd:
        facts.append(stat(money(plan.fee_usd), "fee a month"))
    return facts


class QuotaScreen(LensScreen):
    ABOUT = (
        "What each subscription covered in the last 5 hours and 7 days, and in the fullest such "
        "stretches of the window. Background reviews count too. Providers do not publish their "
        "limits, so none is shown. `hermes-lens quota --fee 20` sets your fee beside the value."
    )
    FIGURES = {
        "last": "The stretch of that length which ends now.",
        "fullest": "The stretch of that length in this window that used the most tokens.",
    }
    IGNORES = ("measure",)
    crumb = "subscription"

    def __init__(self) -> None:
        super().__init__()
        self.stretches: Table[_Stretch] = Table(
            lambda it: it.name,
            lambda it: self.open(PickedSessionsScreen(it.name, _covered, it.scope, "subscription")),
            classes="leads",
        )
        self.below = PickedSessionsPanel(_covered, "tall")

    @property
    def viewed_part(self) -> Scope | None:
        return self.stretches.current.scope if self.stretches.current else None

    def compose_body(self) -> ComposeResult:
        yield Caption("Subscriptions", id="headline")
        yield self.stretches
        yield self.below

    async def load(self, view: View) -> None:
        plans = await self.ask(view.lens.quota, view.scope)
        headline = self.query_one("#headline", Caption)
        headline.styles.height = max(1, len(plans))
        headline.show(*map(_worth, plans) if plans else [[text("None was used.", "$muted")]])
        columns: Columns = [
            Column("Use", lambda it: it.name, width=32),
            Column("from", lambda it: moment(it.scope.window.since), width=12, style="$muted"),
            Column("calls", lambda it: f"{it.row.calls:,}", lambda it: it.row.calls, 6),
            Column("tokens", lambda it: TOKENS.show(it.row), lambda it: it.row.tokens),
            Column(
                "list value",
                lambda it: LIST_VALUE.show(it.row),
                lambda it: LIST_VALUE.of(it.row),
                9,
                1,
            ),
            Bar(lambda it: it.row.tokens, drop=2),
        ]
        stretches, is_first = (
            [it for plan in plans for it in _stretches(plan)],
            not self.stretches.rows,
        )
        self.stretches.show(columns, stretches, _NONE)
        if is_first and (used := [it for it in stretches if it.row.tokens]):
            self.stretches.select(used[0].name)

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.stretches:
            current = self.stretches.current
            self.below.follow("What filled it", current.scope if current else None)
