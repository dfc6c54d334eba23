"""What the follower has reported. It starts before the explorer exists, so its news waits here."""

from collections.abc import Callable

from ..data.ledger.follow import Follower
from ..data.ledger.ledger import Ledger
from ..data.ledger.views import Progress


class Feed:
    def __init__(self, ledger: Ledger) -> None:
        self.progress: Progress | None = None
        self.fault = ""
        self.changes = 0
        self.wake: Callable[[], object] = lambda: None  # called from the follower's thread
        self.follower = Follower(ledger, self._on_progress, self._on_change, self._on_error)

    def _on_progress(self, progress: Progress) -> None:
        self.progress = progress if progress.done < progress.total else None
        self.wake()

    def _on_change(self) -> None:
        self.progress, self.fault = None, ""
        self.changes += 1
        self.wake()

    def _on_error(self, error: object) -> None:
        self.progress, self.fault = None, str(error)
        self.wake()
