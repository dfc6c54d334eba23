"""What the user is looking at, and what every screen may ask of the app."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from ..data.lens import Lens
from ..data.results.bill import MONEY, Measure, Scope, Window
from ..data.results.home import Home, Profile, Settings
from ..data.results.watching import Ledger
from ..widgets.chrome import Place

Facet = Literal["window", "profile", "measure"]


@dataclass(frozen=True)
class View:
    home: Home
    settings: Settings
    ledger: Ledger  # no screen asks it; they ask `lens`
    window: Window
    profile: str | None = None
    measure: Measure = MONEY
    read_only: bool = False
    measure_chosen: bool = False  # until then, each screen takes the one that covers it

    @property
    def lens(self) -> Lens:
        """A new one each time, so that each task has its own `warnings`."""
        return Lens.watching(self.ledger, self.home, self.settings, self.profile, self.read_only)

    @property
    def profiles(self) -> tuple[Profile, ...]:
        return self.home.select(self.profile)

    @property
    def scope(self) -> Scope:
        return Scope(self.window, self.profile)

    @property
    def nothing(self) -> str:
        """What stands in a list of the bill that has no rows."""
        if self.window.previous() is None:
            return "Hermes has made no call yet."
        return "Hermes made no call in this window. Press w for a longer one."

    def within(self, part: Scope) -> Scope:
        """A part of the bill under the window and profile; a session, or its children, whole."""
        if part.session or part.parent:
            return replace(part, window=Window())
        window = part.window if has_own_window(part) else self.window
        return replace(part, window=window, profile=part.profile or self.profile)


def has_own_window(part: Scope) -> bool:
    return bool(part.session or part.parent or part.window != Window())


class Shell(Protocol):
    view: View
    demo: bool

    @property
    def fault(self) -> str:
        """Why the ledger cannot be kept up to date, if it cannot."""

    def place(
        self,
        heeds: Callable[[Facet], bool],
        profile: str | None,
        doing: str,
        measure: Measure | None = None,
    ) -> Place:
        """What the masthead shows now. `profile` is the screen's own, if it keeps to one."""

    def change_view(self, view: View) -> None:
        """Show every screen under another view."""

    def home_changed(self) -> None:
        """Call after changing the home: the ledger catches up, and the screens load again."""
