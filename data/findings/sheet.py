"""What is kept of one session for the detectors: its bill in parts that do not overlap."""

import struct
from collections.abc import Iterator

from msgspec import Struct, msgpack

from ..hermes.records import Bill, JobTerms
from ..ledger.views import SessionRef
from .tally import Amount

Key = tuple[str, str]  # a kind of waste or a category, and the tool, skill, server or file
_FIGURES = struct.Struct("<4d2q")  # of a part: its two amounts, its count and its size
_AMOUNT = struct.Struct("<2d")


class Pointer(Struct, array_like=True, gc=False):
    message: int | None
    note: str
    weight: float = 1  # its share of the part


class Part(Struct, gc=False):
    amount: Amount  # less what earlier detectors claim of the same tokens
    alone: Amount
    count: int = 0  # of incidents, or of the calls that carried it
    size: int = 0  # in tokens, of the largest thing concerned
    marks: tuple[Pointer, ...] = ()
    call_ids: tuple[str, ...] = ()


_decode_details = msgpack.Decoder(tuple[tuple[Pointer, ...], tuple[str, ...]]).decode


class Parts(Struct, array_like=True, gc=False):
    """A session's parts, read like a dict. They are packed, since all sheets are held at once."""

    keys: tuple[Key, ...]
    figures: bytes
    details: tuple[bytes, ...]  # each one's marks and call ids; empty if no part has any

    @classmethod
    def of(cls, parts: dict[Key, Part]) -> "Parts":
        figures, details = b"", []
        for part in parts.values():
            amounts = part.amount.tokens, part.amount.nano, part.alone.tokens, part.alone.nano
            figures += _FIGURES.pack(*amounts, part.count, part.size)
            has_details = part.marks or part.call_ids
            details.append(msgpack.encode((part.marks, part.call_ids)) if has_details else b"")
        return cls(tuple(parts), figures, tuple(details) if any(details) else ())

    def __contains__(self, key: Key) -> bool:
        return key in self.keys

    def __iter__(self) -> Iterator[Key]:
        return iter(self.keys)

    def amount(self, key: Key) -> Amount:
        """This and `alone` are asked of every stake, and unpack no more than they must."""
        return Amount(*_AMOUNT.unpack_from(self.figures, self.keys.index(key) * _FIGURES.size))

    def alone(self, key: Key) -> Amount:
        start = self.keys.index(key) * _FIGURES.size + _AMOUNT.size
        return Amount(*_AMOUNT.unpack_from(self.figures, start))

    def __getitem__(self, key: Key) -> Part:
        """Without its marks and call ids, which `details_of` has."""
        place = self.keys.index(key)
        tokens, nano, tokens_alone, nano_alone, count, size = _FIGURES.unpack_from(
            self.figures, place * _FIGURES.size
        )
        return Part(Amount(tokens, nano), Amount(tokens_alone, nano_alone), count, size)

    def details_of(self, key: Key) -> tuple[tuple[Pointer, ...], tuple[str, ...]]:
        packed = self.details[self.keys.index(key)] if self.details else b""
        return _decode_details(packed) if packed else ((), ())


class Shape(Struct, array_like=True, gc=False):
    """What the whole session was like, whatever the window."""

    tools: frozenset[str]
    skills: frozenset[str]
    tool_calls: int
    turns: int
    edits: bool  # it changed files or sent messages
    only_looks: bool  # its tools read and searched, and no more
    longest_request: int  # tokens that the user typed
    longest_answer: int  # in tokens, hidden reasoning included
    last_message: int | None
    silent: bool  # its last answer was Hermes's marker for having nothing to say
    answer: int  # the tokens of that answer; 0 if it ended without one
    said: int  # a hash of it
    saw: int  # a hash of its tool calls and their results
    relays: int  # a hash of its one command, if all it did was pass on that output


class Sheet(Struct, array_like=True, gc=False):
    """The figures are of the calls in one window."""

    ref: SessionRef
    source: str
    job: str | None
    folder: str | None
    is_delegate: bool
    first: float | None
    last: float | None
    calls: int
    priced: bool
    total: Amount  # the main loop and its background reviews
    bills: tuple[Bill, ...]  # of the main loop, by model
    helpers: tuple[tuple[str, str, int], ...]  # the model, provider and calls of each side task
    built_in: int  # the size of its built-in tools' schemas, in our tokens
    parts: Parts
    shape: Shape
    included: float = 0  # the share of its amounts' `nano` that is a plan's list value, not money
    terms: JobTerms | None = None  # of its job, when the run was first seen
