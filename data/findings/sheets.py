"""The sessions' sheets, which the ledger keeps as its summaries of them."""

import sqlite3
from collections.abc import Iterator

import msgspec

from ..clock import Window
from ..ledger.ledger import Ledger
from ..ledger.replays import Replayed
from .sheet import Sheet
from .survey import survey

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Sheet).decode


def summarize(replayed: Replayed) -> bytes:
    return _encode(survey(replayed, Window()))


def catch_up(ledger: Ledger) -> None:
    """Costs one look-up when every session has its sheet."""
    if ledger.summarized() != ledger.generation() or ledger.is_empty():
        ledger.refresh(summarize=summarize)


def stored_sheets(db: sqlite3.Connection, profile: str) -> Iterator[tuple[int, Sheet]]:
    """For all time, with the sessions' keys."""
    sql = "SELECT key, data FROM summary CROSS JOIN session USING (key) WHERE profile = ?"
    return ((key, _decode(data)) for key, data in db.execute(sql, [profile]))
