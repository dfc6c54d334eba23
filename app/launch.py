"""Starting the explorer. Indexing begins first, and goes on while Textual is imported."""

import gc
import sys
import threading
from functools import partial
from importlib import import_module

import click

from ..data.display import plain
from ..data.lens import Lens
from ..data.results.home import HomeNotFound
from .feed import Feed
from .run import Run
from .terminal import HUNG_UP, leaving_with_terminal

_SETTLED_SECONDS = 2


def explore(run: Run) -> None:
    _find_home_or_offer_demo(run)
    scope, ledger = run.scope, run.lens.ledger
    feed = Feed(ledger)
    feed.start()
    later = threading.Timer(_SETTLED_SECONDS, _import_the_rest)
    try:
        from ..screens.view import View
        from .explorer import Explorer

        view = View(
            run.home, run.settings, ledger, scope.window, scope.profile, read_only=run.read_only
        )
        explorer = Explorer(view, feed, run.warnings, demo=run.demo)
        _favour_key_presses()
        later.start()
        with leaving_with_terminal(partial(explorer.call_later, explorer.exit, None, HUNG_UP)):
            explorer.run()
    finally:
        later.cancel()
        feed.follower.stop()
    click.get_current_context().exit(explorer.return_code or 0)


def _favour_key_presses() -> None:
    # The UI waits this long for each turn beside a query's thread; the default is 5 ms.
    sys.setswitchinterval(0.001)
    # A full collection over a long list's rows is a visible pause, so make it rare.
    gc.freeze()
    gc.set_threshold(10_000, 5, 200)


def _import_the_rest() -> None:
    """What is too slow to import at the start, and too slow to import on a key press."""
    from ..screens.registry import TABS, Later

    Lens.load_readers()
    for opener in TABS.values():
        if isinstance(opener, Later):
            opener.resolve()
    import_module("..screens.row_menu", __package__)


def _find_home_or_offer_demo(run: Run) -> None:
    try:
        _ = run.home
    except HomeNotFound as error:
        click.echo(plain(str(error)), err=True)
        if not click.confirm("Open the demo now?", default=not run.home_path, err=True):
            click.get_current_context().exit(1)
        run.demo, run.home_paths = True, ()
