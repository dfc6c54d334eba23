"""The sessions' sheets, which the ledger keeps as its summaries of them."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import Any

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
    # All sheets are held at once, so they share what they have in common.
    shared: Callable[[Any, Any], Any] = {}.setdefault
    for key, data in db.execute(sql, [profile]):
        sheet = _decode(data)
        sheet.parts = {shared(name, name): part for name, part in sheet.parts.items()}
        shape = sheet.shape
        shape.tools, shape.skills = (
            shared(shape.tools, shape.tools),
            shared(shape.skills, shape.skills),
        )
        yield key, sheet
