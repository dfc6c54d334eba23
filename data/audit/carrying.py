"""What each memory entry takes of its file's limit, and what carrying it costs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..clock import Window
from ..hermes.home import Profile
from ..hermes.memory import SEPARATOR, MemoryFile
from ..ledger.ledger import Ledger
from ..ledger.views import Row, Scope

# What a month's calls were billed for each file, by profile and file name.
Bills = Mapping[tuple[str, str], Row]


@dataclass(frozen=True)
class Carried:
    file: MemoryFile
    text: str
    share: float  # of the limit
    tokens: int | None  # a month, estimated; None where no call is known to have carried the file
    usd: float | None


def monthly_bills(ledger: Ledger, profiles: Iterable[Profile]) -> Bills:
    """The last 30 days stand for a month."""
    if ledger.is_empty():
        return {}
    return {
        (profile.name, row.name): row
        for profile in profiles
        for row in ledger.group(
            Scope(Window.parse("30d"), profile.name, category="memory"), "subject"
        )
    }


def carried(file: MemoryFile, bills: Bills) -> list[Carried]:
    """The file's bill, shared out by bytes, which track tokens across scripts."""
    bill = bills.get((file.profile.name, file.name))
    sizes = [len((entry + SEPARATOR).encode()) for entry in file.entries]
    whole = sum(sizes)
    return [
        Carried(
            file,
            entry,
            len(entry) / file.limit,
            round(bill.tokens * size / whole) if bill else None,
            bill.usd * size / whole if bill and bill.usd is not None else None,
        )
        for entry, size in zip(file.entries, sizes, strict=True)
    ]
