"""Whether a model writes each session's title."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...hermes.records import TITLE_TASK
from ...hermes.version import V0_19
from ..kinds import FLAG
from ..policies import Recurrence
from ..setting import Setting

if TYPE_CHECKING:
    from ..reach import Reach


class TitlesEnabled(Setting):
    pattern = "auxiliary.title_generation.enabled"
    kind = FLAG
    default = True
    since = V0_19
    assumptions = ()
    steps = ()

    def recur(self, recurrence: Recurrence, was: bool) -> None:
        if was and not self.value:
            recurrence.stopped_tasks.append(TITLE_TASK)

    def reach(self, sessions: Reach, was: bool) -> Mapping[int, float]:
        return sessions.by_spend()
