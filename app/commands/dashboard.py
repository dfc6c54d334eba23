"""`dashboard`: our tab in Hermes's dashboard."""

import json
from dataclasses import asdict

import click

from ...data.results.bill import Progress
from ...data.results.health import DashboardStatus
from ..blocks import Block, TextColumn, TextTable
from ..confirm import confirm, confirm_options
from ..options import Group, pass_run
from ..output import emit
from ..plugin_files import dashboard_files, plugin_files
from ..run import Run
from ..web.names import Names
from ..web.parts import NEED_FINDINGS, PARTS, page_data
from ..web.source import Source, options_of


@click.group(cls=Group, example="dashboard install")
def dashboard() -> None:
    """Add a tab to Hermes's dashboard, with cards on its Sessions and Cron pages. Optional."""


@dashboard.command(example="dashboard install --yes")
@confirm_options()
@pass_run
def install(run: Run) -> None:
    """Put the tab into each profile and enable it, or bring it up to date."""
    confirm(run, run.lens.plan_dashboard(plugin_files() | dashboard_files()))


@dashboard.command(example="dashboard uninstall")
@confirm_options()
@pass_run
def uninstall(run: Run) -> None:
    """Remove the tab and its cards. The recorder and the guard stay as they are."""
    confirm(run, run.lens.plan_dashboard_removal())


@dashboard.command(example="dashboard status")
@pass_run
def status(run: Run) -> None:
    """Say whether the tab is installed and up to date in each profile."""
    found = run.lens.dashboards(dashboard_files())
    columns: list[TextColumn[DashboardStatus]] = [
        TextColumn("profile", lambda each: each.profile),
        TextColumn("state", lambda each: each.state),
    ]
    problems = [f"{each.profile}: {each.problem}" for each in found if each.problem]
    blocks: list[Block] = [TextTable("Dashboard tab", columns, found), *problems]
    if all(each.state == "not installed" for each in found):
        blocks.append("`hermes-lens dashboard install` adds the tab.")
    emit(run, {"profiles": list(map(asdict, found))}, blocks, attention=problems)


@dashboard.command(example="dashboard data report findings --since 7d")
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)), metavar="[PART]...")
@click.option("--progress", is_flag=True, help="Write the progress to stderr, as lines of JSON.")
@pass_run
def data(run: Run, parts: tuple[str, ...], progress: bool) -> None:
    """Print the JSON that the tab is drawn from. The tab runs this itself.

    A PART is report, compare, plan, findings, days, flame, sessions or cron. Without one, all
    of them are printed.
    """
    chosen, scope = parts or tuple(PARTS), run.scope
    lens = run.lens.but(progress=_tell) if progress else run.lens
    lens.refresh(for_findings=not NEED_FINDINGS.isdisjoint(chosen))
    payload = page_data(Source(lens, scope, Names(redact=False), options_of(run)), chosen)
    run.json = True
    emit(run, payload, [])


def _tell(progress: Progress) -> None:
    click.echo(json.dumps({"progress": asdict(progress)}), err=True)
