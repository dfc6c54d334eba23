"""One thing that the audit found."""

from dataclasses import dataclass

from ..display import shortened


@dataclass(frozen=True, kw_only=True)
class AuditItem:
    kind: str
    profile: str
    target: str  # a session id, a job id, or a path in the profile's home
    why: str
    entries: tuple[str, ...] = ()  # the memory texts concerned


def quoted(text: str, length: int = 60) -> str:
    return f"“{shortened(' '.join(text.split()), length)}”"
