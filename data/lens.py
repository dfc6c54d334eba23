"""The one front door: the commands, the screens and your own scripts all ask a `Lens`.

    for session in Lens.open().sessions(since="7d", limit=5):
        print(session.title, session.usage.usd)

What its methods return can be imported from `data.results`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Self

from .hermes.home import find_home
from .ledger.views import Progress
from .library.advice import AdviceMethods
from .library.changes import ChangeMethods
from .library.core import OpenHome, unwatched
from .library.extras import ExtraMethods
from .library.guarding import GuardingMethods
from .library.planning import PlanningMethods
from .library.pricing import PricingMethods
from .library.upkeep import UpkeepMethods
from .library.watching import WatchingMethods


class Lens(
    GuardingMethods,  # caps and the digest; under it, `ExplainingMethods` and `BillMethods`
    WatchingMethods,  # for a front end that stays open while a follower refreshes
    PricingMethods,  # your own prices, and how each route is paid
    PlanningMethods,  # the few changes that reach a target, and whether they did
    AdviceMethods,  # what to change: findings, what-ifs, one session's analysis
    UpkeepMethods,  # the state of the home: health, the audit, cleanup plans, scripts
    ExtraMethods,  # what is optional: tokenizer, recorder, skill, suggestions, lanes
    ChangeMethods,  # apply, undo, purge and the history
):
    """One Hermes home, with a method for each question and action.

    A question about the bill takes a `Scope`, or keywords such as `since="7d"`: see `scope`.
    A `plan_*` method changes nothing; `apply` makes the changes of the plan that it returns.
    """

    @classmethod
    def open(
        cls,
        path: str | PathLike[str] | None = None,
        *,
        profile: str | None = None,
        read_only: bool = False,
        live: bool = True,
        parallel: bool = False,
        progress: Callable[[Progress], None] = unwatched,
        warnings: list[str] | None = None,
    ) -> Self:
        """The home at `path` (a folder or a state.db), else the one that Hermes would use.

        `live` brings the ledger up to date before each question; without it, call `refresh`.
        `parallel` indexes a large home on all cores. Python then imports the main script in
        each worker, so that script needs an `if __name__ == "__main__"` guard.
        """
        home = OpenHome(find_home(Path(path) if path else None), parallel)
        lens = cls(home, profile, read_only, live, progress, [] if warnings is None else warnings)
        lens._settle()
        return lens

    @classmethod
    @contextmanager
    def demo(cls, folder: str | PathLike[str] | None = None) -> Iterator[Self]:
        """A generated home in a temporary folder, or the one that `write_demo` put in `folder`.

        While it lasts, our own files are there too.
        """
        from .demo import demo_home, kept

        with kept.opened(Path(folder).expanduser()) if folder else demo_home() as home:
            yield cls(OpenHome(home, parallel=False))
