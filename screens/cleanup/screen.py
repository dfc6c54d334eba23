"""The frame of the sections, and the way from a key to a confirmed, journaled change."""

from collections.abc import Callable
from typing import Any

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from ...data.display import plain, plural
from ...data.lens import Lens
from ...data.results import LensError
from ...data.results.audit import Audit, Figure, Job
from ...data.results.changes import TIME_LIMIT, Action, CloseSession, Plan
from ...widgets.captions import Caption
from ...widgets.chrome import clickable
from ...widgets.dialogs import Confirm
from ...widgets.paint import text
from ...widgets.pane import Pane
from ..changing import ChangingScreen
from ..view import View
from .disk import DiskSection, SpaceSection
from .history import HistorySection
from .jobs import CronSection, ScriptSection
from .memory import MemorySection
from .section import Contents, Section
from .sessions import SessionsSection


class CleanupScreen(ChangingScreen):
    ABOUT = (
        "The self-audit, whatever the window. Tab goes to the next section. Every change is shown "
        "first, checked again as it is written, and can be undone, also after a restart. A held "
        "row is one that something could still need."
    )
    DEFAULT_CSS = """
    CleanupScreen {
        #sections { padding: 0 1; }
        #headline { margin-bottom: 1; }
        #below { height: 4; margin: 0 1; padding: 0 1; border-top: solid $faint; }
        #about { width: 1fr; }
        #report { width: auto; margin-left: 4; }
        &.-tall #below { height: 8; }
        &.-tall.-wide #below { height: 17; }
    }
    """
    BINDINGS = [
        Binding("tab,right_square_bracket", "step(1)", "The next section", show=False),
        Binding("shift+tab,left_square_bracket", "step(-1)", "The section before", show=False),
        Binding("z,u", "undo", "undo", tooltip="Undo the latest action"),
        Binding("b", "compare", "Compare the home before and after", show=False),
    ]
    NEEDS_LEDGER = False
    IGNORES = ("window", "measure")
    crumb = "Cleanup"

    def __init__(self) -> None:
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
        self.section = self.sections[0]
        self._sheets: dict[Section[Any], Contents[Any]] = {}
        self._read_for: object = None
        self._before: list[Figure] = []
        self._made: set[int | None] = set()

    def compose_body(self) -> ComposeResult:
        yield Caption(0, id="sections")
        yield Caption(id="headline")
        for section in self.sections:
            section.display = section is self.section
            yield section
        with Horizontal(id="below"):
            yield Static(id="about")
            yield Static(id="report", classes="tall wide")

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
                sheet = self._sheets[section] = await self.ask(section.read, audit, view)
                section.show(sheet.columns, sheet.rows, sheet.empty)
                self._show_heading()
        self._before = self._before or await self.ask(audit.figures)
        if (report := self.query_one("#report", Static)).display:
            report.update(await self._report(audit))
        self.warn(audit.warnings)

    def _needs_reading(self, section: Section[Any], in_sight: bool) -> bool:
        unread = section not in self._sheets
        if isinstance(section, SpaceSection):  # it is slow
            return in_sight and unread
        return in_sight or unread

    def _show_heading(self) -> None:
        def name(number: int, section: Section[Any]) -> Content:
            style = "bold underline" if section is self.section else "$muted"
            label = Content.assemble(" ", (section.TITLE, style), " ")
            sheet = self._sheets.get(section)
            if sheet and sheet.faults:
                label += text(f"{sheet.faults:,}", "$warning") + " "
            return clickable(label, f"screen.section({number})")

        names = [name(*each) for each in enumerate(self.sections)]
        hint = Content.assemble(("    tab", "bold $accent"), (" next", "$muted"))
        self.query_one("#sections", Caption).show([*names, hint])
        sheet = self._sheets.get(self.section)
        self.query_one("#headline", Caption).show(sheet.facts if sheet else [])

    def on_pane_changed(self, event: Pane.Changed) -> None:
        row = self.section.current
        about = "" if row is None else self.section.explain(row)
        self.query_one("#about", Static).update(Content(plain(about[:2000])))

    def action_step(self, step: int) -> None:
        self.action_section((self.sections.index(self.section) + step) % len(self.sections))

    def action_section(self, number: int) -> None:
        self.section.display, self.section = False, self.sections[number]
        self.section.display = True
        self.set_focus(self.section)
        self.section.changed()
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
            late = [f"{held.target}: {held.why}" for held in outcome.held_since(plan)]
            done = f"Made {plural(len(outcome.changes), 'change')}. Press z to undo."
            lines = [done if outcome.applied else "Nothing was changed.", *moved, *late[:3]]
            self.tell("\n".join(lines), failed=bool(late))

    def action_undo(self) -> None:
        self.undo(None)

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
        lines = [
            Content.assemble(
                (f"{'Self-audit':28}", "bold"), (f"{'before':>16}{'now':>18}", "$muted")
            )
        ]
        for old, new in zip(self._before or now, now, strict=True):
            line = f"{old.area:10}{old.name:18}{old!s:>16}{new!s:>18}"
            lines.append(Content.styled(line, "" if old == new else "bold $accent"))
        return Content("\n").join(lines)

    @work(group="ask", exclusive=True)
    async def action_compare(self) -> None:
        self.app.push_screen(Confirm("Before and after", await self._report(self.audit()), None))


class SpaceScreen(CleanupScreen):
    """Cleanup, opened on what takes the space."""

    AUTO_FOCUS = "SpaceSection"

    def __init__(self) -> None:
        super().__init__()
        self.section = next(each for each in self.sections if isinstance(each, SpaceSection))
