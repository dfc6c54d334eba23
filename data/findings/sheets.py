"""The sessions' sheets, which the ledger keeps as its summaries of them.

The explorer imports this before its first screen, so the detectors load only on first use.
"""

from typing import TYPE_CHECKING

import msgspec

from ..clock import Window
from ..ledger.ledger import Ledger
from ..ledger.summaries import is_foreign

if TYPE_CHECKING:
    from ..ledger.replays import Replayed

_encode = msgspec.msgpack.Encoder().encode


class SheetMaker:
    def __call__(self, replayed: "Replayed") -> bytes:
        from .survey import survey

        return _encode(survey(replayed, Window()))

    @property
    def edition(self) -> int:
        from .survey import edition

        return edition()


summarize = SheetMaker()


def surveyed(ledger: Ledger) -> int:
    """The generation at which every session last had its sheet; 0 if never by these detectors."""
    generation = ledger.summarized()
    return 0 if generation and ledger.ask(lambda db: is_foreign(db, summarize)) else generation


def catch_up(ledger: Ledger) -> None:
    """Costs a few look-ups when every session has its sheet."""
    if ledger.is_empty() or not ledger.has_summaries(summarize):
        ledger.refresh(summarize=summarize)
