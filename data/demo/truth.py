"""What the demo really billed, noted call by call, for tests to hold the replay against."""

from typing import NamedTuple

from ..model import Usage


class TrueCall(NamedTuple):
    session: str
    at: float
    usage: Usage  # its money is None for a model without a price
    categories: dict[str, int]  # they sum to its tokens
    is_recorded: bool = True  # false for a background review, of which the store never hears
    model: str = ""
