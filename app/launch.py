"""Starting the explorer. Indexing begins first, and goes on while Textual is imported."""

import sys

import click

from ..data.display import plain
from ..data.hermes.home import HomeNotFound
from ..data.ledger.ledger import Ledger
from .feed import Feed
from .options import Run


def explore(run: Run) -> None:
    _find_home_or_offer_demo(run)
    scope, ledger = run.scope, Ledger(run.home, run.settings)
    feed = Feed(ledger)
    feed.follower.start()
    try:
        from ..screens.view import View
        from .explorer import Explorer

        view = View(
            run.home, run.settings, ledger, scope.window, scope.profile, read_only=run.read_only
        )
        explorer = Explorer(view, feed, run.warnings, demo=run.demo)
        # A key press waits this long for each turn with a query's thread; the default is 5 ms.
        sys.setswitchinterval(0.001)
        explorer.run()
    finally:
        feed.follower.stop()
    click.get_current_context().exit(explorer.return_code or 0)


def _find_home_or_offer_demo(run: Run) -> None:
    try:
        _ = run.home
    except HomeNotFound as error:
        click.echo(plain(str(error)), err=True)
        if not click.confirm("Open the demo now?", default=not run.home_path, err=True):
            click.get_current_context().exit(1)
        run.demo, run.home_path = True, None
