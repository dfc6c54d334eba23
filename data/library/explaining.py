"""Why the bill changed, why the provider's differs, and what the archive keeps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ..clock import Window
from ..display import moment, one_line
from ..errors import LensError
from ..hermes.home import Home
from ..ledger.views import Scope
from ..paths import DEMO_STATEMENT, action_file
from ..settings import save_entries
from .bill import BillMethods
from .core import Where

if TYPE_CHECKING:
    from ..actions.plan import Plan
    from ..explain.comparing import Comparison
    from ..explain.quota import Subscription
    from ..explain.search import Search
    from ..explain.targets import Targets
    from ..statements.reconciling import Reconciliation

_MOST_ACTIONS = 5


class ExplainingMethods(BillMethods):
    def compare(
        self,
        scope: Scope | None = None,
        against: str | Window | None = None,
        in_depth: bool = True,
        **where: Unpack[Where],
    ) -> "Comparison":
        """The window against the equally long one before it, or the one that starts at `against`.

        Without `in_depth` it is quicker, and names no tool, changed prompt or action.
        """
        from ..explain.comparing import compare, earlier_window
        from ..ledger.selecting import window_of

        ledger, scope = self._billed(scope, where)
        if scope.category or scope.subject:
            raise LensError("A category or a subject cannot be compared by itself.")
        if scope.day or scope.week or scope.month:
            scope = replace(scope, window=window_of(scope), day=None, week=None, month=None)
        if not isinstance(against, Window):
            start = Window.parse(against).since if against else None
            against = earlier_window(scope.window, start)
        found = compare(ledger, scope, against, in_depth)
        if in_depth:
            for name, home, profile in self._members(scope.profile):
                notes = self._actions_between(home, against, replace(scope, profile=profile))
                found.notes += (f"{name}: {note}" if name else note for note in notes)
        return found

    def _actions_between(self, home: Home, against: Window, scope: Scope) -> Iterator[str]:
        if not action_file(home.key, 1).parent.exists():  # the journal is slow to import
            return
        from ..actions import journal

        since = min(against.since, scope.window.since)
        until = max(against.until, scope.window.until)
        actions = [
            action
            for action in journal.history(home, self.warnings, scope.profile)
            if since <= action.at < until and action.status != "rolled back" and action.bears_on_use
        ]
        for action in reversed(actions[:_MOST_ACTIONS]):
            undone = f" It was undone on {moment(action.undone_at)}." if action.undone_at else ""
            made = f"On {moment(action.at)}, action {action.id} was made"
            yield f"{made}: {one_line(action.title).rstrip('.')}.{undone}"

    def demo_statement(self) -> Path | None:
        """The statement that comes with a demo home. None for any other home."""
        if self.home.is_several:
            return None
        path = self.home.root / DEMO_STATEMENT
        return path if path.is_file() else None

    def reconcile(
        self,
        files: Sequence[str | PathLike[str]],
        key: str | None = None,
        provider: str | None = None,
    ) -> "Reconciliation":
        """A provider's CSV exports beside our figures, over the period that they cover.

        `key` keeps to one API key. `provider` is our name for that provider, where it is another.
        """
        from ..statements.reconciling import reconcile
        from ..statements.statement import read_statement

        if not files:
            raise LensError("Name a provider's export.")
        statement = read_statement([Path(file).expanduser() for file in files], key, self.warnings)
        ledger, scope = self._billed(None, {})
        return reconcile(ledger, statement, scope.profile, provider)

    def quota(self, scope: Scope | None = None, **where: Unpack[Where]) -> "list[Subscription]":
        """Each subscription's use in the last 5 hours and 7 days, and its peaks in the window."""
        from ..explain.quota import subscriptions

        ledger, part = self._billed(scope, where)
        return ledger.ask(lambda db: subscriptions(db, part, self.settings))

    def set_fee(self, provider: str, usd: float | None) -> None:
        """What a subscription costs a month, or None to take that back."""
        if usd is not None and not 0 < usd <= 10**6:
            raise LensError("A fee must be above 0, and at most a million dollars.")
        save_entries(provider.strip().lower(), plan_fees=usd)
        self._reload_settings()

    def search(
        self,
        text: str,
        scope: Scope | None = None,
        limit: int | None = None,
        **where: Unpack[Where],
    ) -> "Search":
        """The messages that hold this very text, in any letter case, the costliest first."""
        from ..explain.search import search

        found = search(*self._billed(scope, where), text, limit)
        self._warn(found.warnings)
        return found

    def targets(self, tool: str, scope: Scope | None = None, **where: Unpack[Where]) -> "Targets":
        """One tool's cost by the file, command or site that it was used on."""
        from ..explain.targets import targets_of

        return targets_of(*self._billed(scope, where), tool)

    def plan_forget(self, sessions: Sequence[str] = (), before: str | None = None) -> "Plan":
        """Take out of the archive these sessions, and those that were last used before a time."""
        from ..actions.forgetting import forget_sessions

        until = Window.parse(before).since if before else None
        if until == -float("inf"):  # `all`
            until = float("inf")
        return forget_sessions(self._fresh(), self.profiles, sessions, until)
