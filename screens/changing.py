"""The way from a plan to a confirmed change, and back. The action path loads with its first use."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from textual import work
from textual.notifications import SeverityLevel

from ..data.display import plural
from ..data.lens import Lens
from ..data.results import LensError
from ..widgets.dialogs import Confirm
from ..widgets.paint import prose, quoted_code
from .loading import LoadingScreen

if TYPE_CHECKING:
    from ..data.results.changes import Action, Outcome, Plan

_PASSED_OVER = (
    "The changes that are left ran with --quiet, or failed to undo before. To undo one, choose it"
    " in the History section of the Cleanup tab."
)


class ChangingScreen(LoadingScreen):
    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def forget(self) -> None:
        """Drop what was read from the home before a change."""

    def undoes_unasked(self, action: "Action") -> bool:
        return False

    @property
    def refusal(self) -> str:
        if self.view.home.is_several:
            return "Several homes are open. To change one, start hermes-lens with its --home alone."
        return "This is read-only: nothing can be changed." if self.view.read_only else ""

    def tell(self, message: str, failed: bool = False) -> None:
        severity: SeverityLevel = "error" if failed else "information"
        self.notify(quoted_code(message), severity=severity, markup=False)

    def warn(self, warnings: list[str]) -> None:
        """Each is told once."""
        if new := [warning for warning in dict.fromkeys(warnings) if warning not in self._warned]:
            self._warned.update(new)
            self.tell("\n".join(new[:3]), failed=True)

    @contextmanager
    def reporting(self) -> Iterator[Lens]:
        """A Lens whose failure or warnings become a message. After it, the home is read again."""
        lens = self.view.lens
        try:
            yield lens
        except (LensError, OSError) as error:
            self.tell(str(error), failed=True)
        self.warn(lens.warnings)
        self.forget()
        self.shell.home_changed()

    async def confirmed(self, title: str, words: str, verb: str, refusal: str = "") -> bool | None:
        refusal = refusal or self.refusal
        body = prose(f"{refusal}\n\n{words}".strip())
        return await self.app.push_screen_wait(Confirm(title, body, None if refusal else verb))

    async def agreed(self, plan: "Plan", verb: str) -> bool | None:
        from ..widgets.plan import ConfirmPlan

        return await self.app.push_screen_wait(ConfirmPlan(plan, verb, self.refusal))

    async def apply_if_agreed(
        self, lens: Lens, plan: "Plan", verb: str = "Apply"
    ) -> "Outcome | None":
        if not await self.agreed(plan, verb):
            return None
        outcome = await self.ask(lens.apply, plan)
        self.tell_outcome(plan, outcome, "Applied.")
        return outcome

    def tell_outcome(self, plan: "Plan", outcome: "Outcome", done: str, *details: str) -> None:
        """It ends with the refusals that the preview did not show."""
        opening = f"{done} Press z to undo." if outcome.applied else "Nothing was changed."
        late = [f"{held.target}: {held.why}" for held in outcome.held_since(plan)[:3]]
        self.tell("\n".join([opening, *details, *late]), failed=bool(late))

    @work(group="act")
    async def offer(self, make: "Callable[[Lens], Plan]", verb: str = "Apply") -> None:
        """Plan a change in a thread, show it, and make it if the user agrees."""
        with self.reporting() as lens:
            if await self.apply_if_agreed(lens, await self.ask(make, lens), verb):
                self.shell.forget()

    def action_undo_latest(self) -> None:
        self.undo(None)

    @work(group="act")
    async def undo(self, id: int | None) -> None:
        """Without an id, the latest action. It keeps to the profile in view."""
        from ..data.results.changes import undo_result

        with self.reporting() as lens:
            action = await self.ask(lens.action, id)
            if action is None:
                is_any_left = any(each.undoable for each in await self.ask(lens.history))
                return self.tell(_PASSED_OVER if is_any_left else "There is nothing to undo.")
            plan = await self.ask(lens.plan_undo, action)
            if id or self.refusal or not self.undoes_unasked(action):
                plan.notes.append("What follows was written then, and will be taken back.")
                if not await self.agreed(plan, "Undo"):
                    return None
            outcome = await self.ask(lens.undo, action.id, plan)
            self.shell.forget()
            if outcome.applied and not outcome.held:
                self.tell(f"Undid {plural(len(outcome.changes), 'change')} of “{action.title}”.")
            else:
                self.tell(undo_result(action, outcome), failed=True)
        return None
