"""The frame of the sections, and the way from a key to a confirmed, journaled change."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from ...data.actions import engine
from ...data.actions.plan import Plan
from ...data.actions.scripts import TIME_LIMIT, Script
from ...data.actions.session import CloseSession
from ...data.audit.audit import Audit, Figure
from ...data.display import plain, plural, size
from ...data.errors import LensError
from ...widgets.chrome import clickable
from ...widgets.dialogs import Confirm
from ...widgets.facts import Facts
from ...widgets.paint import text
from ...widgets.pane import Pane
from ...widgets.plan import ConfirmPlan
from ..base import LensScreen
from ..view import View
from .disk import DiskSection, SpaceSection
from .history import HistorySection
from .jobs import CronSection, ScriptSection
from .memory import MemorySection
from .section import Section, Sheet
from .sessions import SessionsSection


class CleanupScreen(LensScreen):
    ABOUT = (
        "The self-audit, whatever the window. Tab goes to the next section. Every change is shown "
        "first, checked again as it is written, and can be undone, also after a restart. A held "
        "row is one that something could still need."
    )
    DEFAULT_CSS = """
    CleanupScreen {
        #sections { padding: 0 1; }
        #headline { margin-bottom: 1; }
        #about { height: 4; margin: 0 1; padding: 0 1; border-top: solid $faint; }
        &.-tall #about { height: 8; }
    }
    """
    BINDINGS = [
        Binding("tab,right_square_bracket", "step(1)", "The next section", show=False),
        Binding("shift+tab,left_square_bracket", "step(-1)", "The section before", show=False),
        Binding("z,u", "undo", "undo", tooltip="Undo the latest action"),
        Binding("b", "compare", "Before and after", show=False),
    ]
    NEEDS_LEDGER = False
    crumb = "Cleanup"

    def __init__(self) -> None:
        super().__init__()
        self.sections: list[Section[Any]] = [
            *(SessionsSection(), MemorySection(), CronSection(), DiskSection()),
            *(SpaceSection(), ScriptSection(), HistorySection()),
        ]
        self.section = self.sections[0]
        self._sheets: dict[Section[Any], Sheet[Any]] = {}
        self._read_for: object = None
        self._before: list[Figure] = []
        self._made: set[int | None] = set()
        self._warned: set[str] = set()

    def compose_body(self) -> ComposeResult:
        yield Facts(0, id="sections")
        yield Facts(id="headline")
        for section in self.sections:
            section.display = section is self.section
            yield section
        yield Static(id="about")

    def audit(self) -> Audit:
        return Audit(self.view.profiles, self.view.settings.stale_hours, [])

    async def load(self, view: View) -> None:
        """The section in sight follows the home; the others are read once, for their counts."""
        audit, shown = self.audit(), self.section
        if self._read_for != view.profile or not self._before:
            self._sheets, self._read_for, self._before = {}, view.profile, []
        self._show_heading()
        for section in dict.fromkeys([shown, *self.sections]):
            slow, known = isinstance(section, SpaceSection), section in self._sheets
            if (section is shown and not (slow and known)) or not (slow or known):
                sheet = self._sheets[section] = await self.ask(section.read, audit, view)
                section.show(sheet.columns, sheet.rows, sheet.empty)
                self._show_heading()
        self._before = self._before or await self.ask(audit.figures)
        self._warn(audit.warnings)

    def _warn(self, warnings: list[str]) -> None:
        if new := [w for w in dict.fromkeys(warnings) if w not in self._warned]:
            self._warned.update(new)
            self.tell("\n".join(new[:3]), failed=True)

    def _show_heading(self) -> None:
        def name(number: int, section: Section[Any]) -> Content:
            sheet, style = self._sheets.get(section), "bold underline" * (section is self.section)
            label = Content.assemble(" ", (section.TITLE, style or "$muted"), " ")
            label += text(f"{sheet.faults:,}", "$warning") + " " if sheet and sheet.faults else ""
            return clickable(label, f"screen.section({number})")

        names = [name(*each) for each in enumerate(self.sections)]
        hint = Content.assemble(("    tab", "bold $accent"), (" next", "$muted"))
        self.query_one("#sections", Facts).show([*names, hint])
        sheet = self._sheets.get(self.section)
        self.query_one("#headline", Facts).show(sheet.facts if sheet else [])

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

    @property
    def refusal(self) -> str:
        return "This is read-only: nothing can be changed." * self.view.read_only

    @contextmanager
    def _reporting(self) -> Iterator[list[str]]:
        """A failure becomes a message, and whatever happened, the home is read again."""
        warnings: list[str] = []
        try:
            yield warnings
        except (LensError, OSError) as error:
            self.tell(str(error), failed=True)
        self._warn(warnings)
        self._sheets.clear()
        self.shell.home_changed()

    @work(group="ask", exclusive=True)
    async def propose(self, make: Callable[[Audit], Plan], verb: str) -> None:
        """The plan comes from the home as it is now, not as it was drawn."""
        audit = self.audit()
        try:
            plan = await self.ask(make, audit)
        except (LensError, OSError) as error:
            return self.tell(str(error), failed=True)
        if await self.app.push_screen_wait(ConfirmPlan(plan, verb, self.refusal)):
            self.carry_out(plan)
        return None

    @work(group="act")
    async def carry_out(self, plan: Plan) -> None:
        with self._reporting() as warnings:
            before = await self.ask(self.audit().figures)
            outcome = await self.ask(engine.apply, self.view.home, plan, warnings)
            self._made.add(outcome.action)
            self.section.set_marks([])
            pairs = zip(before, await self.ask(self.audit().figures), strict=True)
            moved = [f"{a.area}: {a.name} {a} → {b}" for a, b in pairs if a != b]
            late = [f"{held.target}: {held.why}" for held in outcome.held if held not in plan.held]
            done = f"Made {plural(len(outcome.changes), 'change')}. Press z to undo."
            lines = [done if outcome.applied else "Nothing was changed.", *moved, *late[:3]]
            self.tell("\n".join(lines), failed=bool(late))

    def action_undo(self) -> None:
        self.undo(None)

    @work(group="act")
    async def undo(self, id: int | None) -> None:
        """One key is enough for what was just done here, and for reopening sessions."""
        home = self.view.home
        with self._reporting() as warnings:
            action = await self.ask(engine.find_action, home, id, warnings)
            if action is None:
                return self.tell("There is nothing to undo.")
            harmless = all(isinstance(change, CloseSession) for change in action.changes)
            if id or self.refusal or not (harmless or action.id in self._made):
                plan = await self.ask(engine.undo_plan, home, action)
                plan.notes.append("What follows was written then, and will be taken back.")
                if not await self.app.push_screen_wait(ConfirmPlan(plan, "Undo", self.refusal)):
                    return None
            outcome = await self.ask(engine.undo, home, action.id, warnings)
            left = [f"{held.target}: {held.why}" for held in outcome.held[:3]]
            done = f"Undid {plural(len(outcome.changes), 'change')} of “{action.title}”."
            self.tell("\n".join([done, *left]), failed=bool(left))
        return None

    @work(group="act")
    async def action_purge(self) -> None:
        with self._reporting() as warnings:
            files, total = await self.ask(engine.quarantined, self.view.home)
            what = f"{plural(files, 'file')} ({size(total)})"
            warning = f"The quarantine holds {what}. A purge is final: no undo brings them back."
            if not files:
                self.tell("The quarantine is empty.")
            elif await self._agreed("Purge", warning, "Delete for good"):
                await self.ask(engine.purge, self.view.home, warnings)
                self.tell(f"Deleted {what}.")

    @work(group="act")
    async def run_script(self, find: Callable[[Audit], Script]) -> None:
        with self._reporting():
            script = await self.ask(find, self.audit())
            limit = f" It is stopped after {TIME_LIMIT} seconds."
            if await self._agreed("Run the script", script.warning + limit, "Run"):
                self.tell(f"Running {script.path.name}…")
                run = await self.ask(script.run)
                self.app.push_screen(Confirm(run.ending, Content(plain(run.shown)), None))

    async def _agreed(self, title: str, words: str, verb: str) -> bool | None:
        body = Content(plain(f"{self.refusal}\n\n{words}".strip()))
        return await self.app.push_screen_wait(Confirm(title, body, None if self.refusal else verb))

    @work(group="ask", exclusive=True)
    async def action_compare(self) -> None:
        after = await self.ask(self.audit().figures)
        lines = [Content.styled(f"{'':28}{'before':>16}{'now':>18}", "$muted")]
        for old, new in zip(self._before or after, after, strict=True):
            line = f"{old.area:10}{old.name:18}{old!s:>16}{new!s:>18}"
            lines.append(Content.styled(line, "bold $accent" * (old != new)))
        self.app.push_screen(Confirm("Self-audit report", Content("\n").join(lines), None))


class SpaceScreen(CleanupScreen):
    """Cleanup, opened on what takes the space."""

    AUTO_FOCUS = "SpaceSection"

    def __init__(self) -> None:
        super().__init__()
        self.section = next(each for each in self.sections if isinstance(each, SpaceSection))
