"""The `hermes-lens` command. Nothing heavy is imported before a command needs it."""

import gc
import io
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from ..data.errors import LensError
from . import commands
from .options import Group, Run, pass_run

INTERRUPTED = 130


class Main(Group):
    """Turns a failure into a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click leaves quietly
        except (LensError, OSError) as error:
            from ..data.display import plain

            raise click.ClickException(plain(str(error))) from error
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


@click.group(
    "hermes-lens",
    cls=Main,
    example="--since 7d",
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="hermes-lens", message="%(prog)s %(version)s")
@pass_run
def cli(run: Run) -> None:
    """See where a Hermes Agent's tokens and money go, and what to change.

    Without a command it opens the explorer; piped, it prints the report.
    """
    context = click.get_current_context()
    if context.invoked_subcommand:
        return
    if sys.stdin.isatty() and sys.stdout.isatty() and not (run.json or run.csv or run.markdown):
        from .launch import explore

        explore(run)
    else:
        context.invoke(cli.commands["report"])


for module in pkgutil.iter_modules(commands.__path__):
    for command in import_module(f"{commands.__name__}.{module.name}").COMMANDS:
        cli.add_command(command)


def main() -> None:
    gc.set_threshold(50_000)  # indexing makes many objects and no cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows pipe cannot spell every title
    cli()
