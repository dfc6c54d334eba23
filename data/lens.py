"""The one front door: the commands, the screens and your own scripts all ask a `Lens`.

    for session in Lens.open().sessions(since="7d", limit=5):
        print(session.title, session.usage.usd)

What its methods return can be imported from `data.results`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Self

from .hermes.places import Place, full_path
from .hermes.several import find_homes
from .ledger.views import Progress
from .library.advice import AdviceMethods
from .library.changes import ChangeMethods
from .library.core import OpenHome, unwatched
from .library.extras import ExtraMethods
from .library.guarding import GuardingMethods
from .library.metrics import MetricsMethods
from .library.planning import PlanningMethods
from .library.pricing import PricingMethods
from .library.rows import RowMethods
from .library.upkeep import UpkeepMethods
from .library.watching import WatchingMethods
from .settings import listed_homes

HomePath = str | PathLike[str]


class Lens(
    GuardingMethods,  # caps and the digest; under it, `ExplainingMethods` and `BillMethods`
    RowMethods,  # what stands behind one row of the explorer
    WatchingMethods,  # for a front end that stays open while a follower refreshes
    PricingMethods,  # your own prices, and how each route is paid
    PlanningMethods,  # the few changes that reach a target, and whether they did
    AdviceMethods,  # what to change: findings, what-ifs, one session's analysis
    UpkeepMethods,  # the state of the home: health, the audit, cleanup plans, scripts
    ExtraMethods,  # what is optional: tokenizer, recorder, skill, suggestions, lanes
    MetricsMethods,  # the bill as Prometheus counters
    ChangeMethods,  # apply, undo, purge and the history
):
    """A Hermes home, or several to look at, with a method for each question and action.

    A question about the bill takes a `Scope`, or keywords such as `since="7d"`: see `scope`.
    A `plan_*` method changes nothing; `apply` makes the changes of the plan that it returns.
    """

    @classmethod
    def open(
        cls,
        path: HomePath | Sequence[HomePath] | Mapping[str, HomePath] | None = None,
        *,
        profile: str | None = None,
        read_only: bool = False,
        live: bool = True,
        parallel: bool = False,
        progress: Callable[[Progress], None] = unwatched,
        warnings: list[str] | None = None,
    ) -> Self:
        """The home at `path` (a folder or a state.db), or several: a list, or paths by name.

        Without any, it is those under `homes` in the settings, else the one that Hermes would use.
        `live` brings the ledger up to date before each question; without it, call `refresh`.
        `parallel` indexes a large home on all cores. Python then imports the main script in
        each worker, so that script needs an `if __name__ == "__main__"` guard.
        """
        home = OpenHome(find_homes(_places(path) if path else listed_homes()), parallel)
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


def _places(paths: HomePath | Sequence[HomePath] | Mapping[str, HomePath]) -> list[Place]:
    if isinstance(paths, Mapping):
        return [Place(full_path(path), name) for name, path in paths.items()]
    if isinstance(paths, str | PathLike):
        return [Place(Path(paths))]
    if len(paths) == 1:
        return _places(paths[0])
    names = {place.path: place.name for place in listed_homes()}
    return [Place(path, names.get(path, "")) for path in map(full_path, paths)]
