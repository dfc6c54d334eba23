"""One thing that the audit found."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Item:
    kind: str
    profile: str
    target: str  # a session id, a job id, or a path in the profile's home
    why: str
    entries: tuple[str, ...] = ()  # the memory texts concerned


def quoted(text: str, length: int = 60) -> str:
    text = " ".join(text.split())
    return f"“{text if len(text) <= length else text[: length - 1] + '…'}”"
