"""What a command's options select: the Lens, its scope, and how to print."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import click

from ..data.display import one_line
from ..data.lens import Lens
from ..data.results import LensError
from ..data.results.bill import Misfit, Scope, Window, now
from ..data.results.home import Home, Profile, Settings
from .progress import progress_bar


@dataclass
class Run:
    """One invocation. Whatever takes time to open is opened on first use."""

    home_paths: tuple[str, ...] = ()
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
    _is_read: bool = False
    _warned: set[str] = field(default_factory=set)

    @property
    def terse(self) -> bool:
        """--quiet shortens what people read. JSON and CSV stay whole."""
        return self.quiet and not (self.json or self.csv)

    @property
    def covers(self) -> str:
        """`Last 30 days, all profiles`."""
        whose = self.profile or "all profiles"
        if self.home.is_several:
            chosen = self.home.select(self.profile)
            homes = ", ".join(dict.fromkeys(profile.home for profile in chosen))
            whose = f"{chosen[0].own_name if self.profile else whose} of {homes}"
        return f"{self.window.label.capitalize()}, {whose}"

    @property
    def home_path(self) -> str | None:
        """What names the one home that is open, unless that is found without a name."""
        if len(self.home_paths) > 1 and self.home.is_whole:  # the first may be only a part of it
            return str(self.home.root)
        return self.home_paths[0] if self.home_paths else None

    @property
    def home_options(self) -> list[str]:
        """What another command needs to open the same home, or homes."""
        paths = self.home_paths if self.home.is_several else filter(None, [self.home_path])
        homes = [word for path in paths for word in ("--home", path)]
        return ["--demo"] if self.demo and not homes else homes

    def caution(self, misfit: Misfit) -> dict[str, object]:
        """Warn of a poor split. Returns the keys that say so in JSON."""
        if misfit.caution:
            self.warnings.append(misfit.caution)
        return {"misfit": misfit.as_json()}

    def show_warnings(self) -> None:
        """Each of them once, however often this is called."""
        for warning in self.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                click.echo(f"warning: {one_line(warning)}", err=True)

    @cached_property
    def lens(self) -> Lens:
        """It does not refresh by itself, so that the parts of one answer sum to their whole."""
        is_kept_demo = len(set(self.home_paths)) == 1 and Lens.holds_demo(self.home_paths[0])
        self.demo = self.demo or is_kept_demo
        if not self.demo:
            return Lens.open(
                [path for path in self.home_paths if path],
                profile=self.profile_name,
                read_only=self.read_only,
                live=False,
                parallel=True,
                warnings=self.warnings,
            )
        if self.home_paths and not is_kept_demo:
            raise click.UsageError("--demo makes its own home; leave out --home.")
        demo = (
            click.get_current_context().find_root().with_resource(Lens.demo(*self.home_paths[:1]))
        )
        return demo.but(
            chosen=self.profile_name, read_only=self.read_only, live=False, warnings=self.warnings
        )

    @property
    def home(self) -> Home:
        return self.lens.home

    @property
    def profile(self) -> str | None:
        """The chosen profile's name, or None for all."""
        return self.lens.profile

    @property
    def profiles(self) -> tuple[Profile, ...]:
        return self.lens.profiles

    @property
    def settings(self) -> Settings:
        return self.lens.settings

    @cached_property
    def window(self) -> Window:
        now()  # a bad HERMES_LENS_NOW is a failure, not wrong usage
        lens = self.lens  # and so is a home that is not found
        try:
            return lens.window(self.since, self.until)
        except LensError as error:
            raise click.UsageError(str(error)) from error

    @property
    def scope(self) -> Scope:
        return Scope(self.window, self.profile)

    def read(self, for_findings: bool = False) -> Lens:
        """The Lens, brought up to date once."""
        if not self._is_read:
            with self.showing_progress() as lens:
                lens.refresh(for_findings)
            self._is_read = True
        return self.lens

    @contextmanager
    def showing_progress(self) -> Iterator[Lens]:
        _ = self.scope  # wrong usage is reported before the wait
        with progress_bar(hidden=self.quiet) as progress:
            yield self.lens.but(progress=progress)
