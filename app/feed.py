"""What the follower has reported. It starts before the explorer exists, so its news waits here."""

from collections.abc import Callable

from ..data.lens import Lens
from ..data.results import LensError
from ..data.results.bill import Progress
from ..data.results.watching import Ledger

_STARTING = Progress("Reading", 0, 0)


class Feed:
    def __init__(self, ledger: Ledger) -> None:
        self.progress: Progress | None = None
        self.fault = ""
        self.changes = 0
        self.wake: Callable[[], object] = lambda: None  # called from the follower's thread
        self.follower = Lens.watching(ledger).follow(
            self._on_progress, self._on_change, self._on_error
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
