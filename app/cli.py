"""The `hermes-lens` command. It imports little but click until a command is chosen."""

import atexit
import gc
import io
import os
import re
import sys
from typing import Any

import click

from ..data.results import LensError, NeedsOneHome
from . import commands
from .options import Group, run_of

INTERRUPTED = 130


class _Refusal(click.ClickException):
    """Wrong usage that the synopsis would not explain."""

    exit_code = click.UsageError.exit_code


class Main(Group):
    """Loads the chosen command alone, and turns its failure into a message and an exit status."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, commands.load(name) if name else None, rest

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, entries in commands.SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), about) for name, _, about in entries])
        click.Command.format_options(self, ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click leaves quietly
        except NeedsOneHome as error:
            from ..data.display import plain

            raise _Refusal(plain(str(error))) from error
        except click.UsageError as error:
            from ..data.display import plain

            if plain(error.message) != error.message:  # it quotes a stored name
                raise click.UsageError(plain(error.message), error.ctx) from error
            raise
        except (LensError, OSError) as error:
            from ..data.display import plain

            run_of(ctx).show_warnings()
            raise click.ClickException(plain(re.sub(r"^\[Errno \d+] ", "", str(error)))) from error
        except click.Abort:  # at a question
            click.echo(err=True)
            ctx.exit(INTERRUPTED)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


@click.group(
    "hermes-lens",
    cls=Main,
    commands=commands.placeholders(),
    example="--since 7d",
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="hermes-lens", message="%(prog)s %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """See where a Hermes Agent's tokens and money go, and what to change.

    Go round one loop: see, explain, cut, check, prevent. Without a command it opens the
    explorer; piped, it prints the report. Add --demo to try any command on made-up data.
    """
    if os.environ.get("NO_COLOR"):
        context.color = False
    if context.invoked_subcommand:
        return
    run = run_of(context)
    if sys.stdin.isatty() and sys.stdout.isatty() and not (run.json or run.csv or run.markdown):
        from .launch import explore

        explore(run)
    else:
        context.invoke(commands.load("report"))


def main() -> None:
    gc.set_threshold(200_000)  # indexing makes many objects and no cycles
    atexit.register(gc.freeze)  # nor is there any use in looking for them at the end
    sys.stdin = sys.stdin or io.StringIO()  # a service may start us with it closed
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows pipe cannot spell every title
    cli()
