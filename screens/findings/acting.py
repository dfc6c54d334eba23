"""The keys that act on a finding."""

from textual import work
from textual.binding import Binding

from ...data.lens import Lens
from ...data.results.advice import BoardEntry, State
from ..base import LensScreen


class AdvisingScreen(LensScreen):
    """A screen whose changes put the findings out of date."""

    def forget(self) -> None:
        Lens.forget_findings()


class ActingScreen(AdvisingScreen):
    BINDINGS = [
        Binding("A", "apply", "apply", tooltip="Apply it, after a preview"),
        Binding("y", "copy_prompt", "copy", tooltip="Copy it as a prompt for a Hermes chat"),
        Binding("d", "mark('dismissed')", "dismiss", tooltip="Hide it until its saving doubles"),
        Binding("x", "mark('done')", "done", tooltip="Mark it as done, and track it"),
        Binding("o", "restore", "reopen", tooltip="Open it again, and stop tracking it"),
        Binding("z", "undo", "undo", tooltip="Take its change back"),
        Binding("z", "undo_latest", "Undo the latest change", show=False),
        Binding("i", "what_if", "what if", tooltip="Try other values in a what-if"),
    ]
    ROW_ACTIONS = ("apply_plan", "apply", "copy_prompt", "mark", "restore", "undo", "what_if")

    @property
    def entry(self) -> BoardEntry | None:
        """The one that the keys act on."""
        raise NotImplementedError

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
            "undo": entry and entry.action,
        }
        return (
            bool(allowed[action]) if action in allowed else super().check_action(action, parameters)
        )

    def action_copy_prompt(self) -> None:
        if self.entry and self.entry.finding:
            self.copy(self.entry.finding.prompt, "Paste it into a Hermes chat.")

    def action_what_if(self) -> None:
        from .whatif import WhatIfScreen

        finding = self.entry and self.entry.finding
        self.open(WhatIfScreen(finding.settings, finding.profile) if finding else WhatIfScreen())

    def action_undo(self) -> None:
        if self.entry:
            self.undo(self.entry.action)

    @work(group="act")
    async def action_apply(self) -> None:
        view, finding = self.view, self.entry and self.entry.finding
        if not finding:
            return
        with self.reporting() as lens:
            plan = await self.ask(lens.plan_finding, finding, view.scope)
            if await self.apply_if_agreed(lens, plan):
                self.stay_on(finding.id)

    @work(group="act")
    async def action_mark(self, state: State) -> None:
        view, finding = self.view, self.entry and self.entry.finding
        if not finding:
            return
        with self.reporting() as lens:
            await self.ask(lens.mark, finding, state, view.scope)
            then = "until its saving doubles" if state == "dismissed" else "and tracked from now on"
            self.tell(f"It is {state}, {then}. Press o on it to reopen it.")

    @work(group="act")
    async def action_restore(self) -> None:
        if entry := self.entry:
            with self.reporting() as lens:
                await self.ask(lens.restore, entry.id)
