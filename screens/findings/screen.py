"""The Findings tab: the plan, then the findings, then those that were acted on."""

from collections.abc import Callable

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.events import DescendantFocus

from ...data.display import one_line
from ...data.results import LensError
from ...data.results.advice import Board, BoardEntry
from ...data.results.bill import LIST_VALUE, MONEY, Measure
from ...data.results.findings import Finding, Saving, amount_of, further_options
from ...data.results.planning import ShownCheck, ShownPlan, Target
from ...widgets.captions import Caption, counted, stat, unrecorded, weighed
from ...widgets.columns import Bar, Column
from ...widgets.dialogs import Confirm, Prompt
from ...widgets.figures import Columns
from ...widgets.pager import Pager
from ...widgets.paint import key_hint, phrase, text, whole_text
from ...widgets.pane import Pane
from ...widgets.table import Table
from ..view import View
from .acting import ActingScreen
from .detail import RISKS, EvidenceTable, FindingScreen, passages
from .first import LOOKING, avoidable, measure_of, none_found, saves
from .plan import PlanTable


def _columns(
    measure: Measure, profiles: bool, is_option: Callable[[str], bool] = lambda _: False
) -> Columns:
    def title(entry: BoardEntry) -> Content:
        label = "model-written: " if entry.finding and entry.finding.model_written else ""
        option = Content.styled("  or: " if is_option(entry.id) else "", "$muted")
        heading = phrase(entry.heading, "" if entry.state == "open" else "$muted")
        return option + text(label, "$muted") + heading

    def standing(entry: BoardEntry) -> Content:
        if entry.finding and entry.state == "open":
            if entry.finding.held:
                return text("hidden", "$muted")
            return text(entry.finding.risk, RISKS[entry.finding.risk])
        tracked = entry.tracked
        if tracked and tracked.observed:
            return text(
                f"{entry.state} {tracked.change(tracked.observed, measure is MONEY)}", "$accent"
            )
        return text(entry.state, "$accent" if tracked else "$muted")

    def size(entry: BoardEntry) -> float:
        if not entry.finding or entry.state != "open" or entry.finding.held:
            return 0
        return amount_of(entry.finding.own_saving, measure) or 0

    def profile(entry: BoardEntry) -> str:
        owner = entry.finding or (entry.tracked and entry.tracked.mark)
        return owner.profile if owner else ""

    other = measure.beside
    return [
        Column("Findings", title, width=48),
        Column("id", lambda entry: entry.id, None, 15, 6, "$muted"),
        *([Column("profile", profile, None, 10, 5, "$muted")] if profiles else []),
        Column("risk", standing, width=12),
        saves("a month", measure, monthly=True, drop=4),
        saves(other.heading, other, drop=3),
        saves("saves", measure),
        Bar(size, drop=2),
    ]


class FindingsScreen(ActingScreen):
    ABOUT = (
        "The plan has the few changes that save the most, each on top of those above it. Space "
        "ticks a step, and A applies them all as one action, after a preview. Below it, "
        "each finding has what it would have saved alone in this window. Those overlap, and do not "
        "add up. What you applied or marked done is tracked: predicted beside observed."
    )
    FIGURES = {
        "saves": "For a step, its saving on top of the steps above it. For a finding, alone.",
        "avoidable": "What all the findings together would have saved, each token counted once.",
        "hidden": "Findings that are too small, too risky or too weakly shown. H lists them.",
        "tracked": "Changes that you made, whose saving is now being checked.",
    }
    DEFAULT_CSS = """
    FindingsScreen {
        #headline { height: 2; }
        #plan { height: auto; max-height: 6; }
        #checked { display: none; }
        #below { height: 1fr; }
        #below > * { width: 1fr; }
        &.-tall #plan { max-height: 12; }
        &.-tall #findings { height: auto; min-height: 6; max-height: 40%; }
    }
    """
    BINDINGS = [
        Binding("t", "target", "target", tooltip="Give the plan a target"),
        Binding("c", "show_check", "check", tooltip="Check whether the applied plan worked"),
        Binding("H", "toggle_held", "hidden", tooltip="Show the hidden findings, or hide them"),
        Binding("M", "suggest", "suggest", tooltip="Ask your own model for suggestions"),
    ]
    AUTO_FOCUS = "#findings"
    SIDEBAR = False
    crumb = "Findings"

    def __init__(self) -> None:
        super().__init__()
        self.table: Table[BoardEntry] = Table(
            lambda entry: entry.id, self._open, also=lambda entry: entry.id, id="findings"
        )
        self.plan = PlanTable(lambda finding: self._open(_entry_of(finding)))
        self._check: ShownCheck | None = None  # of the latest plan that was applied
        self._bill, self._shows_held = Saving(), False
        self._is_new = True  # the plan takes the focus only before the user has done anything

    @property
    def entry(self) -> BoardEntry | None:
        if self.focused is self.plan and self.plan.current:
            return _entry_of(self.plan.current)
        return self.table.current

    def stay_on(self, id: str) -> None:
        self.table.select(id)

    def compose_body(self) -> ComposeResult:
        yield Caption("What could be saved", id="headline", classes="compact")
        yield Caption("Did it work?", id="checked", classes="compact")
        yield self.plan
        yield self.table
        with Horizontal(id="below"):
            yield Pager("Why, and what to do", ours=True)
            yield EvidenceTable(classes="wide")

    async def load(self, view: View) -> None:
        board = await self.ask(view.lens.board_so_far, view.scope)
        if board is None:
            self.table.show(_columns(view.measure, False), [], LOOKING)
            return
        await self._show_findings(view, board)
        if planner := await self.ask(view.lens.planner_so_far, view.scope):
            await self.plan.fill(planner)
        if self._is_new and self.plan.rows:
            self.plan.focus()
        elif self.focused is None or (self.focused is self.plan and not self.plan.display):
            self.table.focus()
        self._is_new = False
        checks, line = await self.ask(view.lens.checked_plans), self.query_one("#checked", Caption)
        self._check, line.display = ShownCheck(checks[0]) if checks else None, bool(checks)
        if self._check:
            details = key_hint("c", "details", "screen.show_check")
            line.show([phrase(self._check.brief, "bold $accent"), details])
        self.refresh_bindings()

    async def _show_findings(self, view: View, board: Board) -> None:
        found, self._bill = board.open, board.open.bill
        owners = {entry.finding.profile for entry in board.entries if entry.finding}
        measure, options = measure_of(found, view), further_options(found.listed)
        headline = await self.ask(view.lens.headline, view.scope)
        columns = _columns(measure, len(owners) > 1, lambda id: id in options and self._is_unsorted)
        entries = [*board.entries, *(board.held if self._shows_held else ())]
        self.table.show(columns, entries, none_found(found))
        counts = {
            "hidden": len(found.held),
            "tracked": len(board.tracked),
            "dismissed": len(board.dismissed),
        }
        self.query_one("#headline", Caption).show(
            [
                avoidable(board, view, with_share=True),
                counted(len(found.listed), "finding"),
                *(stat(str(number), word) for word, number in counts.items() if number),
                *(phrase(warning, "$warning") for warning in found.warnings[:1]),
            ],
            [weighed(measure, headline.recorded, "recorded"), unrecorded(headline, measure)],
        )

    @property
    def _is_unsorted(self) -> bool:
        """A job's options follow one another only in the usual order."""
        order = self.table.order
        return order.column is None and not (order.flipped or order.filter)

    def _open(self, entry: BoardEntry) -> None:
        self.open(FindingScreen(entry))

    def on_key(self) -> None:
        self._is_new = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "apply_plan":
            return bool(self.plan.marks)
        if action == "show_check":
            return self._check is not None
        return super().check_action(action, parameters)

    def action_show_check(self) -> None:
        if check := self._check:
            words = whole_text("\n\n".join([check.verdict, *check.lines]))
            self.app.push_screen(Confirm("Did it work?", words, None))

    @work(group="act")
    async def action_apply_plan(self) -> None:
        if not (saving := await self.plan.ticked()):
            return
        with self.reporting() as lens:
            plan = await self.ask(lens.plan_steps, saving)
            plan.notes[:0] = [
                f"It takes the bill {ShownPlan(saving).before_and_after}.",
                "\n".join(
                    f"{number}. {one_line(step.finding.change)}. {step.finding.risk_note}"
                    for number, step in enumerate(saving.steps, 1)
                ),
            ]
            if await self.apply_if_agreed(lens, plan):
                self.plan.forget_ticks()

    def action_target(self) -> None:
        def aim(words: str) -> None:
            target = Target.parse(words) if words.strip() else None
            if target and target.usd and not LIST_VALUE.of(self._bill):
                raise LensError("Nothing in this window has a cost. Give a share, such as 30%.")
            self.plan.aim_at(target)

        advice = "What to save of this window's bill, such as 30% or $20. Leave it empty for none."
        self.app.push_screen(Prompt("The plan's target", advice, aim))

    def action_toggle_held(self) -> None:
        self._shows_held = not self._shows_held
        self.reload()

    def action_suggest(self) -> None:
        from .suggest import ask_the_model

        ask_the_model(self)

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane in (self.table, self.plan):
            self._show_entry()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if event.widget in (self.table, self.plan):
            self._show_entry()

    def _show_entry(self) -> None:
        entry, evidence = self.entry, self.query_one(EvidenceTable)
        self.query_one(Pager).show(*(passages(entry) if entry else ()))
        if evidence.display:
            evidence.follow(entry.finding if entry else None)
        self.refresh_bindings()


def _entry_of(finding: Finding) -> BoardEntry:
    return BoardEntry(finding.id, finding.title, "open", finding)
