"""The frame of the sections, and the way from a key to a confirmed, journaled change."""

from collections.abc import Callable
from typing import Any

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.events import DescendantFocus

from ...data.display import plain, plural
from ...data.lens import Lens
from ...data.results import LensError
from ...data.results.audit import Audit, Figure, Job
from ...data.results.changes import TIME_LIMIT, Action, CloseSession, Plan
from ...widgets.captions import Caption, Note
from ...widgets.dialogs import Confirm
from ...widgets.paint import clickable, key_hint, text
from ...widgets.pane import Pane
from ..base import LensScreen
from ..view import View
from .disk import DiskSection, SpaceSection
from .history import HistorySection
from .jobs import CronSection, ScriptSection
from .memory import MemorySection
from .section import Contents, Section
from .sessions import SessionsSection


class CleanupScreen(LensScreen):
    ABOUT = (
        "The self-audit, whatever the window. Tab goes to the next section. Every change is shown "
        "first, checked again as it is written, and can be undone, also after a restart. A row is "
        "kept if something could still need it."
    )
    FIGURES = {
        "Sessions 3": "The number beside a section counts what needs your attention there.",
        "idle": "The time since the session's last message.",
        "stale": "Open, and idle for longer than the limit. It is safe to close.",
        "of limit": "The share of the memory file's limit that an entry takes.",
        "tokens/mo": "What sending an entry with every call came to in 30 days.",
        "cost/mo": "What those tokens cost.",
        "no., when": "An action's number, which `hermes-lens undo` takes, and its time.",
        "size": "The space on disk. Files go to a quarantine, and only a purge frees it.",
    }
    DEFAULT_CSS = """
    CleanupScreen {
        #about { height: 5; }
        &.-tall #about { height: 8; }
        .column { width: 3fr; display: none; }
        Section { display: none; }
        .column.-chosen, Section.-chosen { display: block; }
        &.-tall.-wide .column, &.-tall.-wide Section { display: block; }
        &.-tall.-wide #more { width: 2fr; min-width: 66; }
        &.-tall.-wide SpaceSection, &.-tall.-wide MemorySection { height: 2fr; }
        #report { height: 17; }
    }
    """
    BINDINGS = [
        Binding("tab,right_square_bracket", "step(1)", "The next section", show=False),
        Binding("shift+tab,left_square_bracket", "step(-1)", "The section before", show=False),
        Binding("z,u", "undo_latest", "undo", tooltip="Undo the latest change"),
        Binding("b", "compare", "Compare the home before and after", show=False),
    ]
    ROW_ACTIONS = ("clean", "look", "drop", "run")
    AUTO_FOCUS = ""
    NEEDS_LEDGER = False
    SIDEBAR = False
    IGNORES = ("window", "measure")
    crumb = "Cleanup"

    def __init__(self, section: str = "Sessions") -> None:
        super().__init__()
        self.sections: list[Section[Any]] = [
            SessionsSection(),
            MemorySection(),
            CronSection(),
            DiskSection(),
            SpaceSection(),
            ScriptSection(),
            HistorySection(),
        ]
        self.section = next(each for each in self.sections if section == each.TITLE)
        self._sheets: dict[Section[Any], Contents[Any]] = {}
        self._read_for: object = None
        self._before: list[Figure] = []
        self._made: set[int | None] = set()

    def compose_body(self) -> ComposeResult:
        yield Caption(id="headline")
        with Horizontal():  # a large terminal shows all sections at once
            yield Vertical(*self.sections[:4], classes="column")
            report = Note("Self-audit", id="report", classes="tall wide")
            yield Vertical(*self.sections[4:], report, id="more", classes="column")
        yield Note("About this row", id="about")

    def on_mount(self) -> None:
        self._choose(self.section)

    def _choose(self, chosen: Section[Any]) -> None:
        self.section = chosen
        for widget in self.query("Section, .column"):
            widget.set_class(widget in (chosen, chosen.parent), "-chosen")
        self.set_focus(chosen)
        chosen.changed()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if isinstance(section := self.focused, Section) and section is not self.section:
            self.action_section(self.sections.index(section))

    def audit(self) -> Audit:
        audit = self.view.lens.audit()
        audit.warnings.clear()  # so far only of closed folders, which the masthead counts
        return audit

    async def load(self, view: View) -> None:
        """The section in sight follows the home; the others are read once, for their counts."""
        audit, shown = self.audit(), self.section
        if self._read_for != view.profile or not self._before:
            self._sheets, self._read_for, self._before = {}, view.profile, []
        self._show_heading()
        for section in dict.fromkeys([shown, *self.sections]):
            if self._needs_reading(section, in_sight=section is shown):
                if isinstance(section, SpaceSection) and not section.rows:
                    section.show([], [], "Measuring…")
                sheet = self._sheets[section] = await self.ask(section.read, audit, view)
                section.show(sheet.columns, sheet.rows, sheet.empty)
                self._show_heading()
        self._before = self._before or await self.ask(audit.figures)
        if self.has_class("-wide", "-tall"):
            self.query_one("#report", Note).show(await self._report(audit))
        self.warn(audit.warnings)

    def _needs_reading(self, section: Section[Any], in_sight: bool) -> bool:
        unread = section not in self._sheets
        if isinstance(section, SpaceSection):  # it is slow
            return in_sight and unread
        return in_sight or unread

    def _show_heading(self) -> None:
        def name(number: int, section: Section[Any]) -> Content:
            style = "bold underline $accent" if section is self.section else "not bold $muted"
            label, sheet = text(section.TITLE, style), self._sheets.get(section)
            if sheet and sheet.faults:
                label += text(f"{sheet.faults:,}", "not bold $warning").pad_left(1)
            return clickable(label, f"screen.section({number})")

        headline, sheet = self.query_one("#headline", Caption), self._sheets.get(self.section)
        headline.border_title = Content("  ").join(name(*each) for each in enumerate(self.sections))
        headline.border_subtitle = key_hint("tab", "next section", "screen.step(1)")
        headline.show(sheet.facts if sheet else [])

    def on_pane_changed(self, event: Pane.Changed) -> None:
        row = self.section.current
        about = Content() if row is None else self.section.about(row)
        self.query_one("#about", Note).show(about)

    def action_step(self, step: int) -> None:
        self.action_section((self.sections.index(self.section) + step) % len(self.sections))

    def action_section(self, number: int) -> None:
        self._choose(self.sections[number])
        self.reload()

    def forget(self) -> None:
        self._sheets.clear()

    def undoes_unasked(self, action: Action) -> bool:
        """One key is enough for what was just done here, and for reopening sessions."""
        return action.id in self._made or all(isinstance(c, CloseSession) for c in action.changes)

    @work(group="ask", exclusive=True)
    async def propose(self, make: Callable[[Lens, Audit], Plan], verb: str) -> None:
        """The plan comes from the home as it is now, not as it was drawn."""
        audit = self.audit()
        try:
            plan = await self.ask(make, self.view.lens, audit)
        except (LensError, OSError) as error:
            return self.tell(str(error), failed=True)
        if await self.agreed(plan, verb):
            self.carry_out(plan)
        return None

    @work(group="act")
    async def carry_out(self, plan: Plan) -> None:
        with self.reporting() as lens:
            before = await self.ask(self.audit().figures)
            outcome = await self.ask(lens.apply, plan)
            self._made.add(outcome.action)
            self.section.set_marks([])
            pairs = zip(before, await self.ask(self.audit().figures), strict=True)
            moved = [f"{a.area}: {a.name} {a} → {b}" for a, b in pairs if a != b]
            done = f"Made {plural(len(outcome.changes), 'change')}."
            self.tell_outcome(plan, outcome, done, *moved)

    @work(group="act")
    async def action_purge(self) -> None:
        with self.reporting() as lens:
            shown = await self.ask(lens.plan_purge)
            if not shown.files:
                self.tell(shown.summary)
            elif await self.confirmed("Purge", shown.summary, "Delete for good"):
                deleted = await self.ask(lens.purge, shown)
                self.tell(f"Deleted {deleted.amount}.")

    @work(group="act")
    async def run_script(self, profile: str, job: Job | None = None) -> None:
        """A job's script, or else the export script."""
        with self.reporting() as lens:
            script = await self.ask(lens.script_of, profile, job)
            limit = f" It is stopped after {TIME_LIMIT} seconds."
            if await self.confirmed("Run the script", script.warning + limit, "Run"):
                self.tell(f"Running {script.path.name}…")
                run = await self.ask(lens.run_script, script)
                self.app.push_screen(Confirm(run.ending, Content(plain(run.shown)), None))

    async def _report(self, audit: Audit) -> Content:
        now = await self.ask(audit.figures)
        lines = [Content.styled(f"{'before':>44}{'now':>18}", "$muted")]
        for old, new in zip(self._before or now, now, strict=True):
            line = f"{old.area:10}{old.name:18}{old!s:>16}{new!s:>18}"
            lines.append(Content.styled(line, "" if old == new else "bold $accent"))
        return Content("\n").join(lines)

    @work(group="ask", exclusive=True)
    async def action_compare(self) -> None:
        self.app.push_screen(Confirm("Before and after", await self._report(self.audit()), None))
