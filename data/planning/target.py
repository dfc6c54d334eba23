"""How much a plan is to save."""

import re
from dataclasses import dataclass

from ..display import money
from ..errors import LensError

_NUMBER = r"(\d{1,3}(?:,\d{3}){1,3}(?:\.\d+)?|\d{1,12}(?:\.\d*)?|\.\d+)"
_SHARE = re.compile(rf"{_NUMBER} ?%")
_AMOUNT = re.compile(rf"\$ ?{_NUMBER}|{_NUMBER} ?(?:\$|usd)", re.I)
_EXAMPLE = "Give a share such as 30%, or dollars such as '$20'; a shell needs those quotes."


class BadTarget(LensError):
    """Neither a share of the bill nor an amount of money."""


@dataclass(frozen=True)
class Target:
    """A share of the window's bill, or so many dollars of it."""

    share: float | None = None
    usd: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        if (found := _SHARE.fullmatch(text.strip())) and 0 < _number(found) <= 100:
            return cls(share=_number(found) / 100)
        if (found := _AMOUNT.fullmatch(text.strip())) and _number(found) > 0:
            return cls(usd=_number(found))
        raise BadTarget(f"{text[:40]!r} is not a target. {_EXAMPLE}")

    def of(self, whole: float) -> float:
        return self.usd or whole * (self.share or 0)

    def __str__(self) -> str:
        return money(self.usd) if self.usd else f"{100 * (self.share or 0):g}%"


def _number(found: re.Match[str]) -> float:
    return float(next(filter(None, found.groups())).replace(",", ""))
