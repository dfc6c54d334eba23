"""What the follower has reported. It starts before the explorer exists, so its news waits here."""

from collections.abc import Callable

from ..data.errors import LensError
from ..data.ledger.follow import Follower
from ..data.ledger.ledger import Ledger
from ..data.ledger.views import Progress


def _survey(ledger: Ledger, progress: Callable[[Progress], None], parallel: bool) -> bool:
    """A small home is looked over by the screen that shows its findings."""
    if not ledger.is_large:
        return False
    from ..data.findings.sheets import catch_up, surveyed_for

    before = ledger.ask(surveyed_for)
    catch_up(ledger, progress, parallel)
    return ledger.ask(surveyed_for) != before


_STARTING = Progress("Reading", 0, 0)


class Feed:
    def __init__(self, ledger: Ledger) -> None:
        self.progress: Progress | None = None
        self.fault = ""
        self.changes = 0
        self.wake: Callable[[], object] = lambda: None  # called from the follower's thread
        self.follower = Follower(
            ledger, self._on_progress, self._on_change, self._on_error, (_survey,)
        )

    def start(self) -> None:
        self.progress = _STARTING
        self.follower.start()

    def _on_progress(self, progress: Progress | None) -> None:
        self.progress = progress
        self.wake()

    def _on_change(self) -> None:
        self.fault = ""
        self.progress = None if self.progress is _STARTING else self.progress
        self.changes += 1
        self.wake()

    def _on_error(self, error: LensError) -> None:
        self.fault = str(error)
        self.changes += 1
        self.wake()
