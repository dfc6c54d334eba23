"""A model's list price over time, as the archive keeps it."""

from typing import NamedTuple

from msgspec import Struct

from ..settings import Price


class Step(NamedTuple):
    since: float
    price: Price


# In order of time, the first since 0. It is empty where no list has the model.
History = tuple[Step, ...]


class Listing(Struct, frozen=True):
    """What the lists say of one seller's model. The archive keeps this as JSON."""

    history: History
    window: int | None
    grounds: int
