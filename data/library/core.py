"""What all of a Lens's methods rest on: the home, the settings, the scope and a fresh ledger."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from ..clock import Window
from ..errors import LensError
from ..findings.sheets import summarize
from ..hermes.access import closed_folders
from ..hermes.home import Home, Profile
from ..homes.relocating import follow
from ..ledger.ledger import Ledger
from ..ledger.views import Progress, Scope, SessionRef
from ..paths import under_way_file
from ..settings import Settings, load_settings, save_settings

if TYPE_CHECKING:
    from ..ledger.indexing.follower import Follower

ALL = "all"  # in place of a profile's name


class Where(TypedDict, total=False):
    """The keywords that select a part of the bill."""

    since: str | None
    until: str | None
    profile: str | None
    day: str
    source: str
    model: str
    task: str
    project: str
    job: str
    category: str
    subject: str
    session: SessionRef
    unrecorded: bool
    provider: str
    week: str
    month: str
    home: str


class _Copy(TypedDict, total=False):
    chosen: str | None
    read_only: bool
    live: bool
    progress: Callable[[Progress], None]
    warnings: list[str]


def unwatched(progress: Progress) -> None:
    """Shows no progress."""


class _OneProcessLedger(Ledger):
    """Starts no workers, which would run a script that has no main guard all over again."""

    def refresh(
        self,
        progress: Callable[[Progress], None] = unwatched,
        parallel: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().refresh(progress, False, *args, **kwargs)


@dataclass
class OpenHome:
    """What a Lens shares with its copies. The settings and the ledger open on first use."""

    home: Home
    parallel: bool
    settings: Settings | None = None
    ledger: Ledger | None = None
    is_followed: bool = False


@dataclass(eq=False)
class LensCore:
    _open: OpenHome = field(repr=False)
    chosen: str | None = None  # a profile's name as it was given; None or "all" for all
    read_only: bool = False
    live: bool = True
    progress: Callable[[Progress], None] = field(default=unwatched, repr=False)
    warnings: list[str] = field(default_factory=list)
    _all_is_a_name: bool = field(default=False, repr=False)  # a profile can be called "all"

    @classmethod
    def over(cls, ledger: Ledger) -> Self:
        """A Lens on a ledger that the caller keeps fresh."""
        return cls(OpenHome(ledger.home, True, ledger.settings, ledger), live=False)

    def but(self, **changes: Unpack[_Copy]) -> Self:
        """A Lens on the same home and ledger: `but(chosen="work")`, `but(warnings=[])`."""
        return replace(self, **changes)

    @property
    def home(self) -> Home:
        return self._open.home

    @property
    def profile(self) -> str | None:
        """The chosen profile's name, or None for all."""
        return self._profile_named(self.chosen)

    @property
    def profiles(self) -> tuple[Profile, ...]:
        """The chosen profile, or all of them."""
        self._warn(self.closed_folders())
        return self.home.select(self.profile)

    def closed_folders(self) -> list[str]:
        """A sentence for each folder of these profiles that cannot be entered."""
        return closed_folders(self.home, self.profile)

    @property
    def settings(self) -> Settings:
        if self._open.settings is None:
            self._open.settings = load_settings(self.home, self.warnings)
        return self._open.settings

    def save_settings(self, **changes: str | float | bool | None) -> None:
        """Set keys in our own settings file, or remove them with None."""
        save_settings(**changes)
        self._reload_settings()

    def _reload_settings(self) -> None:
        self._open.settings = None
        if self._open.ledger:
            self._open.ledger.settings = self.settings

    def window(self, since: str | None = None, until: str | None = None) -> Window:
        """From words such as `7d`, `today` or a date. With neither, the usual 30 days."""
        usual = "all" if until else f"{self.settings.backfill_window_days}d"
        return Window.parse(since or usual, until)

    def scope(self, scope: Scope | None = None, **where: Unpack[Where]) -> Scope:
        """A `Scope` is taken as it is; without one, the usual window and the chosen profile are.

        Keywords change either of them.
        """
        fields: dict[str, Any] = dict(where)
        since, until = fields.pop("since", None), fields.pop("until", None)
        if scope is None or since or until:
            fields["window"] = self.window(since, until)
        if name := fields.pop("profile", None):
            fields["profile"] = self._profile_named(name)
        elif scope is None:
            fields["profile"] = self.profile
        return replace(scope or Scope(), **fields)

    def refresh(self, for_findings: bool = False) -> None:
        """Catch up with the home. `for_findings` looks the sessions over in the same pass."""
        ledger = self._ledger
        ledger.refresh(self.progress, summarize=summarize if for_findings else None)
        self._open.home = ledger.home
        ledger.require_readable(self.profile)
        self._warn(ledger.warnings(self.profile))

    def follow(
        self,
        on_progress: Callable[[Progress | None], None],
        on_change: Callable[[], None],
        on_error: Callable[[LensError], None],
    ) -> "Follower":
        """Once started, it keeps the ledger fresh in the background, and no question waits."""
        from ..ledger.indexing.follower import Follower

        self._open.is_followed = True
        return Follower(self._ledger, on_progress, on_change, on_error, summarize)

    def follow_profiles(self) -> bool:
        """Take up the profiles that the home has now. True if they have changed."""
        before = self.home
        self._open.home = self._ledger.home = before.again()
        return self.home != before

    @property
    def is_large(self) -> bool:
        """Whether indexing, or a what-if, takes long enough to notice."""
        return self._ledger.is_large

    def is_empty(self) -> bool:
        """True until the ledger has its first figures. It never waits for them."""
        return self._ledger.is_empty()

    def generation(self) -> int:
        """Moves whenever the figures do."""
        return self._fresh().generation()

    def require_readable(self) -> None:
        """An error, never zeros, when no store could be read."""
        self._fresh().require_readable(self.profile)

    def unread(self) -> list[str]:
        """Why the totals may be too low: each store that was not read whole and up to date."""
        return self._fresh().unread(self.profile)

    def store_warnings(self) -> list[str]:
        """What the latest reading of the stores had to say."""
        return self._fresh().warnings(self.profile)

    def require_writable(self) -> None:
        self.home.require_one()
        if self.read_only:
            raise LensError("--read-only allows no change. Nothing was changed.")

    @property
    def _ledger(self) -> Ledger:
        if self._open.ledger is None:
            kind = Ledger if self._open.parallel else _OneProcessLedger
            self._open.ledger = kind(self.home, self.settings)
        return self._open.ledger

    @property
    def _refreshes(self) -> bool:
        return self.live and not self._open.is_followed

    def _fresh(self, for_findings: bool = False) -> Ledger:
        """The ledger, as fresh as this Lens keeps it."""
        if self._refreshes:
            self.refresh(for_findings)
        return self._ledger

    def _asked(
        self, scope: Scope | None, where: Where, for_findings: bool = False
    ) -> tuple[Ledger, Scope]:
        """How each question about the bill begins."""
        if self._refreshes:
            self.follow_profiles()
        scope = self.scope(scope, **where)  # a slip is reported before the wait
        ledger = self._fresh(for_findings)
        if self._refreshes and scope.profile != self.profile:
            ledger.require_readable(scope.profile)
            self._warn(ledger.warnings(scope.profile))
        return ledger, scope

    def _profile_named(self, name: str | None) -> str | None:
        if name is None or (name == ALL and not self._all_is_a_name):
            return None
        return self.home.choice(name)

    def _members(self, chosen: str | None) -> Iterator[tuple[str, Home, str | None]]:
        """Each home in view: its name, the home, and its own name for the chosen profile."""
        own = {profile.home: profile.own_name for profile in self.home.select(chosen)}
        for name, profile in own.items():
            yield name, self.home.members[name], chosen and profile

    def _warn(self, warnings: list[str]) -> None:
        self.warnings += [each for each in dict.fromkeys(warnings) if each not in self.warnings]

    def _settle(self) -> None:
        """Follow a home that has moved, and settle what a killed run left under way."""
        follow(self.home, self.warnings)
        members = self.home.members.items()
        unfinished = [name for name, home in members if under_way_file(home.key).exists()]
        if not unfinished:
            return
        if self.home.is_several:
            self.warnings += (
                f"An action on the home {name} is unfinished. Open that home alone to settle it."
                for name in unfinished
            )
        elif self.read_only:
            self.warnings.append("An action is unfinished. Start without --read-only to settle it.")
        else:
            from ..actions.recovery import recover

            recover(self.home, self.warnings)
