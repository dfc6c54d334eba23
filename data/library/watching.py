"""For a front end that stays open while a follower keeps the ledger fresh."""

from collections.abc import Iterable
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Self

from ..hermes.home import Home
from ..ledger.ledger import Ledger
from ..ledger.views import Scope, SessionRef
from ..settings import Settings, limit_owner, load_settings, save_limits, save_settings
from .advice import AdviceMethods
from .core import OpenHome
from .upkeep import UpkeepMethods

if TYPE_CHECKING:
    from ..actions.scripts import Script
    from ..findings.board import Board
    from ..findings.finding import Findings
    from ..hermes.cron import Job
    from ..planning.planner import Planner
    from ..whatif.answers import WhatIfs


class WatchingMethods(AdviceMethods, UpkeepMethods):
    @property
    def ledger(self) -> Ledger:
        """Only to hand to `watching`. Ask the Lens, not its ledger."""
        return self._ledger

    @classmethod
    def watching(
        cls,
        ledger: Ledger,
        home: Home | None = None,
        settings: Settings | None = None,
        profile: str | None = None,
        read_only: bool = False,
    ) -> Self:
        """A Lens whose questions never wait for a refresh. Making one reads nothing."""
        opened = OpenHome(
            home or ledger.home,
            parallel=True,
            settings=settings or ledger.settings,
            ledger=ledger,
            is_followed=True,
        )
        return cls(opened, profile, read_only, _all_is_a_name=True)

    @staticmethod
    def load_readers() -> None:
        """Import what reads a message's text now, so that no key press waits for it."""
        import_module("..ledger.texts", __package__)

    def remember(self, **changes: str | float | bool | None) -> Settings:
        """Save settings and read them back. The ledger keeps those that its follower has."""
        save_settings(**changes)
        return load_settings(self.home, [])

    def remember_limits(self, profile: str | None, limits: dict[str, float | None]) -> Settings:
        """`remember`, for the limits of one profile, or with None for the general ones."""
        save_limits(limit_owner(self.home, profile), limits)
        return load_settings(self.home, [])

    def board_so_far(self, scope: Scope) -> "Board | None":
        """None while a large home is still being looked over for the first time."""
        if not (generation := self.surveyed()):
            return None
        return self.board(scope, _detected(self._ledger, scope, generation)[0])

    def planner_so_far(self, scope: Scope) -> "Planner | None":
        """For the open findings of `board_so_far`."""
        from ..planning.planner import Planner

        if not (generation := self.surveyed()):
            return None
        found, what_ifs = _detected(self._ledger, scope, generation)
        return Planner(what_ifs, scope, self.board(scope, found).open)

    @staticmethod
    def forget_findings() -> None:
        """Call after a change of settings, which `board_so_far` cannot see in the ledger."""
        _detected.cache_clear()

    def session_names(self, refs: Iterable[SessionRef]) -> dict[str, str]:
        """What each of these sessions is called, by its id."""
        scopes = [Scope(session=ref) for ref in dict.fromkeys(refs)]
        return {row.id: row.name for scope in scopes for row in self._ledger.sessions(scope)}

    def script_of(self, profile: str, job: "Job | None" = None) -> "Script":
        """The script of a job that an audit has listed, or else the profile's export script."""
        from ..actions.scripts import Script

        return Script.of(self.home.profile(profile), job)

    def count_stale_sessions(self) -> int:
        return sum(session.status == "stale" for session in self.open_sessions())


@lru_cache(1)
def _detected(ledger: Ledger, scope: Scope, generation: int) -> "tuple[Findings, WhatIfs]":
    """The Overview, the Findings tab and a finding's own screen share one answer."""
    from ..findings.find import find
    from ..whatif.answers import WhatIfs

    what_ifs = WhatIfs(ledger, scope)
    return find(ledger, scope, wait=False, what_ifs=what_ifs), what_ifs
