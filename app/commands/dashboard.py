"""`dashboard`: our tab in Hermes's dashboard."""

from dataclasses import asdict

import click

from ...data.results.health import DashboardStatus
from ..blocks import Block, TextColumn, TextTable
from ..confirm import confirm, confirm_options
from ..options import Group, pass_run
from ..output import emit
from ..plugin_files import dashboard_files, plugin_files
from ..run import Run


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
