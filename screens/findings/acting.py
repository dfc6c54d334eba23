"""The keys that act on a finding, and the way from a plan to a change that can be undone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from textual import work
from textual.binding import Binding

from ...data.display import plain
from ...data.errors import LensError
from ...data.findings.board import Entry, mark_finding, restore
from ...data.findings.find import with_alone
from ...data.findings.finding import Finding
from ...data.findings.marks import State
from ..base import LensScreen
from .first import found_in

if TYPE_CHECKING:
    from ...data.actions.engine import Outcome
    from ...data.actions.plan import Plan


class ChangingScreen(LensScreen):
    """The action path is slow to import, so it loads with the first change."""

    @contextmanager
    def reporting(self) -> Iterator[list[str]]:
        """A failure becomes a message, and whatever happened, the home is read again."""
        warnings: list[str] = []
        try:
            yield warnings
        except (LensError, OSError) as error:
            warnings.append(str(error))
        if warnings:
            self.tell("\n".join(warnings[:3]), failed=True)
        found_in.cache_clear()
        self.shell.home_changed()

    async def agreed(self, plan: "Plan", verb: str) -> bool | None:
        from ...widgets.plan import ConfirmPlan

        refusal = "This is read-only: nothing can be changed." * self.view.read_only
        return await self.app.push_screen_wait(ConfirmPlan(plan, verb, refusal))

    async def carry_out(self, make: "Callable[[], Plan]", warnings: list[str]) -> "Outcome | None":
        plan = await self.ask(make)
        if not await self.agreed(plan, "Apply"):
            return None
        from ...data.actions import engine

        outcome = await self.ask(engine.apply, self.view.home, plan, warnings)
        self.tell("Applied. Press z to undo." if outcome.applied else "Nothing was changed.")
        return outcome

    @work(group="act")
    async def undo(self, id: int | None) -> None:
        with self.reporting() as warnings:
            if id is None:
                return self.tell("Nothing has been applied here. Cleanup's History has the rest.")
            from ...data.actions import engine

            home = self.view.home
            action = await self.ask(engine.find_action, home, id, warnings)
            assert action  # a named action is found, or is an error
            plan = await self.ask(engine.undo_plan, home, action)
            plan.notes.append("What follows was written then, and will be taken back.")
            if await self.agreed(plan, "Undo"):
                outcome = await self.ask(engine.undo, home, id, warnings)
                warnings += [f"{held.target}: {held.why}" for held in outcome.held]
                self.tell(f"Undid “{action.title}”." if outcome.changes else "Nothing was undone.")
        return None


class ActingScreen(ChangingScreen):
    BINDINGS = [
        Binding("A", "apply", "apply", tooltip="Apply it, after a preview"),
        Binding("y", "copy_prompt", "prompt", tooltip="Copy it as a prompt for a Hermes chat"),
        Binding("d", "mark('dismissed')", "dismiss", tooltip="Hide it until its saving doubles"),
        Binding("x", "mark('done')", "done", tooltip="Mark it done by hand, and track it"),
        Binding("o", "restore", "reopen", tooltip="Open it again, and stop tracking it"),
        Binding("z", "undo", "undo", tooltip="Take its change back"),
        Binding("i", "what_if", "what if", tooltip="Try other values in the what-if panel"),
    ]

    @property
    def entry(self) -> Entry | None:
        """The one that the keys act on."""
        raise NotImplementedError

    @property
    def undoable(self) -> int | None:
        """The action that `z` takes back."""
        return self.entry.action if self.entry else None

    def stay_on(self, id: str) -> None:
        """Called before a change that moves a finding."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        entry = self.entry
        finding, is_open = entry and entry.finding, bool(entry and entry.state == "open")
        allowed = {
            "apply": is_open and finding and finding.settings,
            "copy_prompt": finding,
            "mark": is_open,
            "restore": entry and not is_open,
            "undo": self.undoable,
        }
        return (
            bool(allowed[action]) if action in allowed else super().check_action(action, parameters)
        )

    def action_copy_prompt(self) -> None:
        if self.entry and self.entry.finding:
            self.app.copy_to_clipboard(plain(self.entry.finding.prompt))
            self.tell("Copied. Paste it into a Hermes chat.")

    def action_what_if(self) -> None:
        from .whatif import WhatIfScreen

        finding = self.entry and self.entry.finding
        self.open(WhatIfScreen(finding.settings, finding.profile) if finding else WhatIfScreen())

    def action_undo(self) -> None:
        self.undo(self.undoable)

    async def _weighed(self, finding: Finding) -> Finding:
        return (await self.ask(with_alone, self.view.ledger, self.view.scope, [finding]))[0]

    @work(group="act")
    async def action_apply(self) -> None:
        view, finding = self.view, self.entry and self.entry.finding
        if not finding:
            return
        with self.reporting() as warnings:
            finding = await self._weighed(finding)
            from ...data.actions.finding import note_applied, plan_finding

            if outcome := await self.carry_out(partial(plan_finding, view.home, finding), warnings):
                self.stay_on(finding.id)
                await self.ask(note_applied, view.ledger, finding, view.window, outcome, warnings)

    @work(group="act")
    async def action_mark(self, state: State) -> None:
        view, finding = self.view, self.entry and self.entry.finding
        if not finding:
            return
        with self.reporting():
            finding = finding if state == "dismissed" else await self._weighed(finding)
            await self.ask(mark_finding, view.ledger, finding, state, view.window)
            then = "until its saving doubles" if state == "dismissed" else "and tracked from now on"
            self.tell(f"It is {state}, {then}. Press o on it to reopen it.")

    @work(group="act")
    async def action_restore(self) -> None:
        if entry := self.entry:
            with self.reporting():
                await self.ask(restore, self.view.ledger, entry.id)
