"""What a command's options select: the home, the window, the settings and the ledger."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import click

from ..data.clock import Window, now
from ..data.display import one_line
from ..data.errors import LensError
from ..data.hermes.access import closed_folders
from ..data.hermes.home import Home, Profile, find_home
from ..data.homes.relocating import follow
from ..data.ledger.ledger import Ledger, Summarize
from ..data.ledger.views import Scope
from ..data.paths import under_way_file
from ..data.settings import Settings, load_settings
from .progress import progress_bar


@dataclass
class Run:
    """One invocation. Whatever takes time to open is opened on first use."""

    home_path: str | None = None
    profile_name: str = "all"
    since: str | None = None
    until: str | None = None
    json: bool = False
    csv: bool = False
    markdown: bool = False
    demo: bool = False
    quiet: bool = False
    read_only: bool = False
    yes: bool = False
    dry_run: bool = False
    warnings: list[str] = field(default_factory=list)
    summarize: Summarize | None = None  # set before `ledger` is first used
    _warned: set[str] = field(default_factory=set)

    @property
    def terse(self) -> bool:
        """--quiet shortens what people read. JSON and CSV stay whole."""
        return self.quiet and not (self.json or self.csv)

    @property
    def covers(self) -> str:
        """`Last 30 days, all profiles`."""
        return f"{self.window.label.capitalize()}, {self.profile or 'all profiles'}"

    def show_warnings(self) -> None:
        """Each of them once, however often this is called."""
        for warning in self.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                click.echo(f"warning: {one_line(warning)}", err=True)

    @cached_property
    def home(self) -> Home:
        if not self.demo:
            return self._settled(find_home(Path(self.home_path) if self.home_path else None))
        if self.home_path:
            raise click.UsageError("--demo makes its own home; leave out --home.")
        from ..data.demo import demo_home

        return click.get_current_context().find_root().with_resource(demo_home())

    def _settled(self, home: Home) -> Home:
        """Follow a home that has moved, and settle what a killed run left under way."""
        follow(home, self.warnings)
        if not under_way_file(home.key).exists():
            return home
        if self.read_only:
            self.warnings.append("An action is unfinished. Start without --read-only to settle it.")
        else:
            from ..data.actions.recovery import recover

            recover(home, self.warnings)
        return home

    @property
    def profile(self) -> str | None:
        """The chosen profile's name, or None for all."""
        return None if self.profile_name == "all" else self.home.profile(self.profile_name).name

    @property
    def profiles(self) -> tuple[Profile, ...]:
        closed = closed_folders(self.home, self.profile)
        self.warnings += [warning for warning in closed if warning not in self.warnings]
        return self.home.select(self.profile)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.home, self.warnings)

    @cached_property
    def window(self) -> Window:
        now()  # a bad HERMES_LENS_NOW is a failure, not wrong usage
        usual = "all" if self.until else f"{self.settings.backfill_window_days}d"
        try:
            return Window.parse(self.since or usual, self.until)
        except LensError as error:
            raise click.UsageError(str(error)) from error

    @property
    def scope(self) -> Scope:
        return Scope(self.window, self.profile)

    @cached_property
    def ledger(self) -> Ledger:
        """The ledger, brought up to date."""
        scope = self.scope  # wrong usage is reported before the wait
        ledger = Ledger(self.home, self.settings)
        with progress_bar(hidden=self.quiet) as progress:
            ledger.refresh(progress, summarize=self.summarize)
        ledger.require_readable(scope.profile)
        self.warnings += ledger.warnings(scope.profile)
        return ledger
