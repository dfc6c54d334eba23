"""Making a plan's changes, taking them back, and the record of both."""

from pathlib import Path
from typing import TYPE_CHECKING

from .core import ALL, LensCore

if TYPE_CHECKING:
    from ..actions.journal import Action
    from ..actions.plan import Outcome, Plan
    from ..actions.purging import Stock
    from ..actions.undoing import UndoPlan


class ChangeMethods(LensCore):
    def apply(self, plan: "Plan", quiet: bool = False) -> "Outcome":
        """Make the changes as one action. `undo` passes over a quiet one unless it is named."""
        from ..actions import engine
        from ..actions.finding import FindingPlan, note_applied
        from ..actions.saving import StepsPlan, note_steps
        from ..planning.checking import baseline

        self.require_writable()
        if isinstance(plan, StepsPlan):
            work = baseline(self._ledger, plan.saving)
            plan.require_same_configs()
        outcome = engine.apply(self.home, plan, self.warnings, quiet=quiet)
        if isinstance(plan, FindingPlan):
            note_applied(self._ledger, plan.finding, plan.window, outcome, self.warnings)
        if isinstance(plan, StepsPlan) and outcome.action is not None:
            note_steps(self.home, plan.saving, work, outcome.action, self.warnings)
        return outcome

    def history(self) -> "list[Action]":
        """Every action that changed the home, or the chosen profile, newest first."""
        from ..actions import journal

        return journal.history(self.home, self.warnings, self._acting_profile())

    def nothing_changed(self) -> str:
        """What stands in an empty history."""
        from ..actions import journal

        return journal.nothing_changed(self.home, self._acting_profile())

    def action(self, id: int | None = None) -> "Action | None":
        """The action to undo: that one, or the latest that stands and was not quiet."""
        from ..actions import engine

        return engine.find_action(self.home, id, self.warnings, self._acting_profile())

    def plan_undo(self, action: "Action") -> "UndoPlan":
        """What undoing it would take back, and what it would not."""
        from ..actions import engine

        return engine.undo_plan(self.home, action, self._acting_profile())

    def undo(self, id: int | None = None, shown: "UndoPlan | None" = None) -> "Outcome":
        """Take back that action or the latest, and no more of it than was `shown`."""
        from ..actions import engine

        self.require_writable()
        if id is None:
            if (latest := self.action()) is None:
                return engine.Outcome()
            id = latest.id
        return engine.undo(self.home, id, self.warnings, self._acting_profile(), shown)

    def quarantined(self) -> tuple[int, int]:
        """The number of files in the quarantine, and their size."""
        from ..actions import engine

        if not self.home.is_several:
            return engine.quarantined(self.home, self._acting_profile())
        each = [engine.quarantined(home, own) for _, home, own in self._members(self.profile)]
        return sum(files for files, _ in each), sum(size for _, size in each)

    def plan_purge(self) -> "Stock":
        """What `purge` would delete."""
        from ..actions import engine

        return engine.stock(self.home, self.warnings, self._acting_profile())

    def purge(self, shown: "Stock | None" = None) -> "Stock":
        """Delete the quarantined files, or those that were `shown`. This is final."""
        from ..actions import engine

        self.require_writable()
        return engine.purge(self.home, self.warnings, shown or self.plan_purge())

    def moved_from(self, old: Path) -> None:
        """Say where this home was, so that its journal follows it."""
        from ..homes.relocating import adopt

        self.require_writable()
        adopt(self.home, old, self.warnings)

    def stray_journals(self) -> list[str]:
        """If this home has no journal, a line for each one whose home is nowhere to be seen."""
        from ..actions.journal import Journal
        from ..homes.relocating import strays

        return [] if Journal(self.home).ids() else list(strays())

    def _acting_profile(self) -> str | None:
        """A deleted profile can be chosen too, since its actions and files are still kept."""
        from ..actions import journal

        self.home.require_one()
        name = self.chosen
        is_absent = name not in (None, ALL, *(profile.name for profile in self.home.profiles))
        if is_absent and self.home.is_whole and journal.history(self.home, self.warnings, name):
            return name
        return self.profile
