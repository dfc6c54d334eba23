"""The options that every command takes, before or after its name."""

from collections.abc import Callable
from functools import wraps
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

if TYPE_CHECKING:
    from .run import Run

F = TypeVar("F", bound=Callable[..., Any])


def run_of(context: click.Context) -> "Run":
    from .run import Run  # `--help` does without the ledger

    run = context.find_root().ensure_object(Run)
    vars(run).update(context.meta.pop(__name__, {}))
    if [run.json, run.csv, run.markdown].count(True) > 1:
        raise click.UsageError("Choose one of --json, --csv and --markdown.")
    return run


def pass_run(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the `Run` as its first argument."""

    @wraps(function)
    def with_run(*args: Any, **kwargs: Any) -> None:
        function(run_of(click.get_current_context()), *args, **kwargs)

    return with_run


def on_one_home(function: F) -> F:
    """Refuse several homes, before any of them is read."""

    @wraps(function)
    def with_one_home(*args: Any, **kwargs: Any) -> None:
        run_of(click.get_current_context()).home.require_one()
        function(*args, **kwargs)

    return cast(F, with_one_home)


class RunOption(click.Option):
    """Sets the field of the `Run` that has its name, and is no argument of the command."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, expose_value=False, callback=self._remember)

    @staticmethod
    def _remember(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value is not None and value is not False:
            context.meta.setdefault(__name__, {})[option.name] = value


class SoleOption(RunOption):
    """May be repeated, also on both sides of a command's name, only to name the same thing."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, multiple=True)
        self.callback = self._remember_one

    def _remember_one(
        self, context: click.Context, option: click.Parameter, values: tuple[str, ...]
    ) -> None:
        for value in values:
            first = context.meta.setdefault(f"{__name__} {self.name}", value)
            if value != first:
                raise click.UsageError(
                    f"{self.opts[0]} is given twice, as {first!r} and {value!r}."
                    " Run the command once for each.",
                    context,
                )
            self._remember(context, option, first)


class ListOption(RunOption):
    """Gathers all its values, from both sides of a command's name."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, multiple=True)
        self.callback = self._remember_all

    def _remember_all(
        self, context: click.Context, option: click.Parameter, values: tuple[str, ...]
    ) -> None:
        gathered = context.meta.setdefault(f"{__name__} {self.name}", [])
        gathered += values
        self._remember(context, option, tuple(gathered) if values else None)


class _UnseenPath(click.Path):
    """click would look at the path, and so wait for ever on a dead mount."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value


_SHARED = [
    ListOption(
        ["--home", "home_paths"],
        type=_UnseenPath(),
        metavar="DIR",
        help="The Hermes home, or a state.db. Repeat it to look at several.",
    ),
    SoleOption(["--profile", "profile_name"], metavar="NAME", help="One profile. [default: all]"),
    RunOption(
        ["--since"],
        metavar="WHEN",
        help="7d, 24h, today, week, month, last-week, last-month, a date, or all. [default: 30d]",
    ),
    RunOption(["--until"], metavar="WHEN", help="The window's end; a date is included."),
    RunOption(["--json"], is_flag=True, help="Print one JSON object."),
    RunOption(["--csv"], is_flag=True, help="Print tables as CSV."),
    RunOption(["--markdown"], is_flag=True, help="Print tables as Markdown."),
    RunOption(["--demo"], is_flag=True, help="Use a generated home in a temporary folder."),
    RunOption(["--quiet"], is_flag=True, help="Print only what needs attention."),
    RunOption(["--read-only"], is_flag=True, help="Allow no change to the home."),
]


def timeout_option(seconds: int, about: str) -> Callable[[F], F]:
    return click.option(
        "--timeout",
        type=click.IntRange(1, 86400),
        default=seconds,
        metavar="SECONDS",
        show_default=True,
        help=about,
    )


class Command(click.Command):
    """Takes the shared options, and ends its help with an example."""

    def __init__(self, *args: Any, example: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.example = example
        self.params += _SHARED

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click would take `--redact` in `--html --redact` for the name of a file."""
        options = [it for it in self.get_params(ctx) if isinstance(it, click.Option)]
        valued = {name: it for it in options if not it.is_flag for name in it.opts}
        known = {name for option in options for name in option.opts}
        for word, following in pairwise(takewhile(lambda word: word != "--", args)):
            if word in valued:
                is_path = isinstance(valued[word].type, click.Path)
                if following.partition("=")[0] in known or (is_path and following.startswith("--")):
                    raise click.UsageError(
                        f"{word} needs a value, and {following} is an option."
                        f" If that is the value, write {word}={following}.",
                        ctx,
                    )
        return super().parse_args(ctx, args)

    def get_short_help_str(self, limit: int = 45) -> str:
        """The whole first sentence: a list of commands wraps it rather than cutting it."""
        return super().get_short_help_str(200)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = [option.get_help_record(ctx) for option in self.params if option not in _SHARED]
        if records := [record for record in own if record and record[0].startswith("-")]:
            with formatter.section("Options"):
                formatter.write_dl(records)
        with formatter.section("Options of every command, which `hermes-lens --help` explains"):
            formatter.write_text(" ".join(option.opts[0] for option in _SHARED))

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write_text(f"\b\nhermes-lens {self.example}")


class Group(Command, click.Group):
    """A command with subcommands: `@group.command(example=...)`."""

    command_class = Command

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        super().format_options(ctx, formatter)
