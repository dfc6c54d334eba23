"""The what-if panel: change a value, and the saving moves."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from ...data.results.bill import Measure, Row, Scope, ShownRow
from ...data.results.whatif import Knob, Knobs, WhatIf, WhatIfs
from ...widgets.captions import Caption
from ...widgets.columns import Column
from ...widgets.dialogs import Prompt
from ...widgets.figures import schedule
from ...widgets.pager import Pager
from ...widgets.paint import bar, phrase, text
from ...widgets.table import Table
from ..view import View
from .acting import AdvisingScreen

_HINT = "Choose a setting and press ← or →. Your own history is replayed under the new value."


class KnobTable(Table[Knob]):
    BINDINGS = [
        Binding("enter", "open", "type", tooltip="Type a value"),
        Binding(
            "right,l,plus",
            "screen.step(1)",
            "change",
            key_display="←→",
            tooltip="Try the next value",
        ),
        Binding("left,h,minus", "screen.step(-1)", "Try the value before", show=False),
        Binding("s", "sort(1)", "Sort by the next column", show=False),
    ]


class WhatIfScreen(AdvisingScreen):
    ABOUT = (
        "Your own history, replayed with other settings. Changes combine, and reviews that Hermes "
        "did not record are counted. Nothing is written until you apply and confirm."
    )
    FIGURES = {
        "before": "What this history cost, with the calls that Hermes did not record.",
        "after": "What the same history would have cost with the values under what if.",
        "now": "The setting's value in the home today.",
        "what if": "The value that is tried in its place. A dot means no change.",
    }
    DEFAULT_CSS = """
    WhatIfScreen {
        #answer { height: 4; }
        Pager { height: 5; }
        &.-tall Pager { height: 10; }
    }
    """
    BINDINGS = [
        Binding("x", "reset", "reset", tooltip="Put this value back"),
        Binding("X", "reset_all", "Put all values back", show=False),
        Binding("n", "add", "Name any other KEY=VALUE", show=False),
        Binding("A", "apply", "apply", tooltip="Write these values, after a preview"),
        Binding("z", "undo", "undo", tooltip="Take back what was applied here"),
        Binding("y", "copy_command", "copy", tooltip="Copy it as a whatif command"),
    ]
    AUTO_FOCUS = "KnobTable"
    ROW_ACTIONS = ("step", "reset")
    crumb = "what if"

    def __init__(
        self,
        changes: Sequence[str] = (),
        profile: str | None = None,
        part: Scope | None = None,
        at: str = "",
    ) -> None:
        """The cursor starts on the first setting whose key begins with `at`."""
        super().__init__()
        self.part, self._at = part or Scope(profile=profile), at
        self.table = KnobTable(
            lambda knob: knob.label, self._type, also=lambda knob: knob.key, heading="Settings"
        )
        self.knobs = Knobs([], {}, "")
        self._opening: Sequence[str] | None = changes
        self._engine: tuple[object, WhatIfs] | None = None
        self._applied: int | None = None

    def compose_body(self) -> ComposeResult:
        yield Caption("What if", id="answer")
        yield self.table
        yield Pager("What this assumes", ours=True)

    async def load(self, view: View) -> None:
        scope = view.within(self.part)
        grounds = scope, await self.ask(view.lens.generation)
        if not self._engine or self._engine[0] != grounds:
            self._engine = grounds, await self.ask(view.lens.what_ifs, scope)
            self._take(await self.ask(view.lens.knobs, self._engine[1], scope))
        answer = await self.ask(self._engine[1].ask, self.knobs.changes)
        self._show_answer(answer, view.measure.suited_to(answer.before))

    def _take(self, knobs: Knobs) -> None:
        opening, self._opening = self._opening, None
        for change in self.knobs.changes if opening is None else opening:
            knobs.take(change)
        self.knobs = knobs
        self._show_knobs()
        if opening and (moved := [k for k in knobs.knobs if knobs.value(k) != k.now]):
            self.table.select(moved[0].label)
        if self._at and (named := [k for k in knobs.knobs if k.key.startswith(self._at)]):
            self.table.select(named[0].label)
        self._at = ""

    def _show_knobs(self) -> None:
        def value(knob: Knob) -> Content:
            if self.knobs.value(knob) == knob.now:
                return text("·", "$muted")
            return text(_short(self.knobs.value(knob)), "bold $accent")

        width = 17
        columns: list[Column[Knob]] = [
            Column("Settings", lambda knob: knob.label, width=34),
            Column("now", lambda knob: _short(knob.now), None, width, style="$muted"),
            Column("what if".ljust(width), value, width=width),
        ]
        self.table.show(columns, list(self.knobs.knobs))
        self.refresh_bindings()

    def _show_answer(self, answer: WhatIf, measure: Measure) -> None:
        most = max(measure.of(answer.before), measure.of(answer.after)) or 1
        saved = measure.of(answer.before) - measure.of(answer.after)
        colour = "$success" if saved > 0 else "$warning" if saved < 0 else "$bar"

        def line(row: Row, style: str) -> list[Content]:
            shown = ShownRow(row)
            figures = f"{row.name:7}{measure.worth.show(row):>9}{shown.tokens:>8} tokens"
            length = min(self.query_one("#answer").size.width - 34, 100) * measure.of(row) / most
            return [Content(figures), Content.styled(bar(length), style)]

        verdict = answer.verdict_in(measure) if self.knobs.changed else "Nothing is changed yet"
        headline = text(verdict, f"bold {colour}" if saved else "bold")
        self.query_one("#answer", Caption).show(
            [phrase(answer.ignored[0], "$warning") if answer.ignored and not saved else headline],
            line(answer.before, "$bar"),
            line(answer.after, colour),
            [text("Both count unrecorded reviews too, as the provider does.", "$muted")],
        )
        # What is particular to this answer comes last, and a small pane should show it.
        assumed = reversed(answer.assumptions[len(answer.ignored) :])
        self.query_one(Pager).show(
            ("\n".join(answer.ignored), "$warning"),
            ("\n".join(f"- {note}" for note in assumed) if self.knobs.changed else _HINT, "$muted"),
        )

    def _moved(self, _: object = None) -> None:
        self._show_knobs()
        self.reload(at_once=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("apply", "reset", "reset_all", "copy_command"):
            return bool(self.knobs.changed)
        return bool(self._applied) if action == "undo" else super().check_action(action, parameters)

    def action_step(self, by: int) -> None:
        if knob := self.table.current:
            self.knobs.step(knob, by)
            self._moved()

    def action_reset(self) -> None:
        if knob := self.table.current:
            self.knobs.reset(knob)
            self._moved()

    def action_reset_all(self) -> None:
        self.knobs.changed.clear()
        self._moved()

    def _type(self, knob: Knob) -> None:
        self._prompt(knob.label, f"It is {_short(knob.now)} now.", partial(self.knobs.set, knob))

    def action_add(self) -> None:
        def take(change: str) -> None:
            if self._engine:
                self._engine[1].settings_of([change])
            self.knobs.take(change)

        self._prompt("Another setting", "KEY=VALUE, with the key as in config.yaml.", take)

    def _prompt(self, title: str, advice: str, take: Callable[[str], None]) -> None:
        self.app.push_screen(Prompt(title, advice, take), self._moved)

    def _beyond(self, opening: str) -> str:
        """A warning, where the figures are of less than a setting reaches."""
        is_narrow = self.only or self.part.session
        return f"{opening} all sessions, and not only those shown here." if is_narrow else ""

    def action_copy_command(self) -> None:
        profile = self.view.within(self.part).profile
        options = ["--profile", profile] if profile else []
        self.copy(
            shlex.join(["hermes-lens", "whatif", *self.knobs.changes, *options]),
            self._beyond("It covers"),
        )

    @work(group="act")
    async def action_apply(self) -> None:
        if not self._engine:
            return
        with self.reporting() as lens:
            plan = await self.ask(lens.plan_what_if, self._engine[1], self.knobs.changes)
            plan.notes += filter(None, [self._beyond("A setting of config.yaml bears on")])
            if (outcome := await self.apply_if_agreed(lens, plan)) and outcome.applied:
                self._applied, self._engine = outcome.action, None

    @work(group="undo")
    async def action_undo(self) -> None:
        await self.undo(self._applied).wait()
        self._engine = None
        self.reload()


def _short(value: str) -> str:
    words = schedule(value) if " " in value else value.rpartition("/")[2]
    return {"true": "on", "false": "off", "": "unset"}.get(value, words)
