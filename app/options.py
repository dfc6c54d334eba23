"""The options that every command takes, before or after its name, and what they select."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..data.clock import Window
    from ..data.hermes.home import Home, Profile
    from ..data.ledger.ledger import Ledger, Summarize
    from ..data.ledger.views import Scope
    from ..data.settings import Settings


@dataclass
class Run:
    """One invocation. Whatever takes time to open is opened on first use."""

    home_path: Path | None = None
    profile_name: str = "all"
    since: str | None = None
    until: str | None = None
    json: bool = False
    csv: bool = False
    markdown: bool = False
    demo: bool = False
    quiet: bool = False
    read_only: bool = False
    warnings: list[str] = field(default_factory=list)
    summarize: "Summarize | None" = None  # set before `ledger` is first used

    @cached_property
    def home(self) -> "Home":
        from ..data.hermes.home import find_home

        if not self.demo:
            return self._settled(find_home(self.home_path))
        if self.home_path:
            raise click.UsageError("--demo makes its own home; leave out --home.")
        from ..data.demo import demo_home

        return click.get_current_context().find_root().with_resource(demo_home())

    def _settled(self, home: "Home") -> "Home":
        """Roll back or complete what a killed run left under way."""
        from ..data.paths import under_way_file

        if not under_way_file(home.key).exists():
            return home
        if self.read_only:
            self.warnings.append("An action is unfinished. Start without --read-only to settle it.")
        else:
            from ..data.actions.engine import recover

            recover(home, self.warnings)
        return home

    @property
    def profile(self) -> str | None:
        """The chosen profile's name, or None for all."""
        return None if self.profile_name == "all" else self.home.profile(self.profile_name).name

    @property
    def profiles(self) -> "tuple[Profile, ...]":
        return self.home.select(self.profile)

    @cached_property
    def settings(self) -> "Settings":
        from ..data.settings import load_settings

        return load_settings(self.home, self.warnings)

    @cached_property
    def window(self) -> "Window":
        from ..data.clock import Window, now
        from ..data.errors import LensError

        now()  # a bad HERMES_LENS_NOW is a failure, not wrong usage
        usual = "all" if self.until else f"{self.settings.backfill_window_days}d"
        try:
            return Window.parse(self.since or usual, self.until)
        except LensError as error:
            raise click.UsageError(str(error)) from error

    @property
    def scope(self) -> "Scope":
        from ..data.ledger.views import Scope

        return Scope(self.window, self.profile)

    @cached_property
    def ledger(self) -> "Ledger":
        """The ledger, brought up to date."""
        from ..data.ledger.ledger import Ledger
        from .progress import progress_bar

        scope = self.scope  # wrong usage is reported before the wait
        ledger = Ledger(self.home, self.settings)
        with progress_bar(hidden=self.quiet) as progress:
            ledger.refresh(progress, summarize=self.summarize)
        ledger.require_readable(scope.profile)
        self.warnings += ledger.warnings(scope.profile)
        return ledger


def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
    if value is not None and value is not False:
        setattr(context.ensure_object(Run), str(option.name), value)


def shared_options() -> list[click.Option]:
    def option(*names: str, **more: Any) -> click.Option:
        return click.Option(names, expose_value=False, callback=_remember, **more)

    return [
        option(
            "--home",
            "home_path",
            type=click.Path(path_type=Path, readable=False),
            metavar="DIR",
            help="The Hermes home, or a state.db.",
        ),
        option("--profile", "profile_name", metavar="NAME", help="One profile. [default: all]"),
        option("--since", metavar="WHEN", help="7d, 24h, today, a date, or all. [default: 30d]"),
        option("--until", metavar="WHEN", help="The window's end; a date is included."),
        option("--json", is_flag=True, help="Print one JSON object."),
        option("--csv", is_flag=True, help="Print tables as CSV."),
        option("--markdown", is_flag=True, help="Print tables as Markdown."),
        option("--demo", is_flag=True, help="Use a generated home in a temporary folder."),
        option("--quiet", is_flag=True, help="Print only what needs attention."),
        option("--read-only", is_flag=True, help="Allow no change to the home."),
    ]


class Command(click.Command):
    """Takes the shared options, and ends its help with an example."""

    def __init__(self, *args: Any, example: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.epilog = f"\b\nExample:\n  hermes-lens {example}"
        self.params += shared_options()

    def get_short_help_str(self, limit: int = 45) -> str:
        """The whole first sentence: the list of commands wraps it rather than cutting it."""
        return super().get_short_help_str(200)


class Group(Command, click.Group):
    """A command with subcommands: `@group.command(example=...)`."""

    command_class = Command


def pass_run(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the `Run` as its first argument."""

    @wraps(function)
    def with_run(*args: Any, **kwargs: Any) -> None:
        run = click.get_current_context().ensure_object(Run)
        if run.json + run.csv + run.markdown > 1:
            raise click.UsageError("Choose one of --json, --csv and --markdown.")
        function(run, *args, **kwargs)

    return with_run
