"""`page-data`: what the dashboard's tab asks for. It imports little, as the tab waits for it."""

import json
from dataclasses import asdict

import click

from ...data.results.bill import Progress
from ..options import Command, pass_run
from ..output import emit
from ..run import Run
from ..web.names import Names
from ..web.parts import NEED_FINDINGS, PARTS, gathered
from ..web.source import Source, options_of


@click.command("page-data", cls=Command, example="page-data report findings --since 7d")
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)), metavar="[PART]...")
@click.option("--progress", is_flag=True, help="Write the progress to stderr, as lines of JSON.")
@pass_run
def page_data(run: Run, parts: tuple[str, ...], progress: bool) -> None:
    """Print the JSON that the web page is drawn from. The dashboard's tab runs this itself.

    A PART is report, compare, plan, findings, days, flame, sessions or cron. Without one, all
    of them are printed.
    """
    chosen, scope = parts or tuple(PARTS), run.scope
    lens = run.lens.but(progress=_tell) if progress else run.lens
    lens.refresh(for_findings=not NEED_FINDINGS.isdisjoint(chosen))
    payload = gathered(Source(lens, scope, Names(redact=False), options_of(run)), chosen)
    run.json = True
    emit(run, payload, [])


def _tell(progress: Progress) -> None:
    click.echo(json.dumps({"progress": asdict(progress)}), err=True)
