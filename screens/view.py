"""What the user is looking at, and what every screen may ask of the app."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol

from ..data.lens import Lens
from ..data.results.bill import MONEY, Dimension, Measure, Scope, Window, name_of
from ..data.results.home import Home, Profile, Settings
from ..data.results.watching import Ledger
from ..widgets.chrome import Place

Facet = Literal["window", "profile", "measure"]

_NARROWING: tuple[Dimension, ...] = (
    *("day", "week", "month", "source", "provider", "model", "task", "project", "job"),
    *("home", "category", "subject"),
)


class Part(NamedTuple):
    """The part of the bill that a row stands for."""

    name: str
    scope: Scope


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


def narrowing(part: Scope) -> Iterator[str]:
    """What a part keeps of the bill, in words. The window and the profile have their own place."""
    if part.unrecorded:
        yield "unrecorded calls"
    if part.parent:
        yield f"children of {part.parent}"
    for by in _NARROWING:
        if (name := getattr(part, by)) is not None:
            is_plain = by in ("day", "week", "month", "category", "subject") or not name
            yield name_of(name, by) if is_plain else f"{by} {name_of(name, by)}"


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
        window: str = "",
    ) -> Place:
        """What the masthead shows now. `profile` and `window` are the screen's own, if any."""

    def go_to(self, answer: "Callable[[], Any] | str | None", key: str = "") -> None:
        """Open a tab by its title, or a screen, and press `key` there once it has loaded."""

    def change_view(self, view: View) -> None:
        """Show every screen under another view."""

    def forget(self) -> None:
        """Have every screen drop what it has read of the home's settings, jobs and files."""

    def home_changed(self) -> None:
        """Call after changing the home: the ledger catches up, and the screens load again."""
