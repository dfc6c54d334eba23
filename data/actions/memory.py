"""Merging, rewriting and dropping memory entries."""

from collections import Counter
from collections.abc import Sequence

from ..errors import LensError
from ..hermes.memory import MemoryFile, decode, join, split
from .file import WriteFile, saved_like


class EditMemory(WriteFile, frozen=True, kw_only=True, tag="memory"):
    """Its undo keeps what the agent has remembered in the meantime."""

    def holds(self, data: bytes, applied: bool) -> bool:
        now, old, new = (Counter(self._entries(d)) for d in (data, self.before or b"", self.after))
        touched = (old - new) + (new - old)
        return bool(touched) and all(now[e] == (new if applied else old)[e] for e in touched)

    def edit(self, data: bytes, applied: bool) -> bytes:
        start, end = self._entries(self.before or b""), self._entries(self.after)
        start, end = (start, end) if applied else (end, start)
        entries = list(self._entries(data))
        for entry in (Counter(start) - Counter(end)).elements():
            del entries[len(entries) - 1 - entries[::-1].index(entry)]
        missing = Counter(end) - Counter(start)
        for place, entry in enumerate(end):
            if missing[entry] and end[place:].count(entry) <= missing[entry]:
                entries.insert(place, entry)
        return saved_like(data, join(entries))

    def _entries(self, data: bytes) -> tuple[str, ...]:
        return split(decode(data, self.path))


def edit_memory(file: MemoryFile, entries: Sequence[str], why: str) -> EditMemory | None:
    """Give the file these entries, in a form that Hermes's memory tool accepts."""
    if not file.readable:
        raise LensError(file.drift)
    path = file.profile.path / file.target
    entries = split(decode(join(entries).encode(errors="replace"), path))
    text = join(entries)
    if any(len(entry) > file.limit for entry in entries):
        raise LensError(f"An entry is longer than all of {file.name} may be. Split it first.")
    # Splitting an entry adds separators, and is the cure for an overlong one.
    if len(text) > file.limit and sum(map(len, entries)) > sum(map(len, file.entries)):
        raise LensError(
            f"{file.name} would have {len(text):,} characters; its limit is {file.limit:,}."
        )
    if entries == file.entries and decode(file.data, path).strip() == text:
        return None
    return EditMemory(
        profile=file.profile.name,
        store=str(file.profile.store),
        target=file.target,
        why=why,
        file=file.target,
        before=file.data,
        after=saved_like(file.data, text),
        locks=(f"{file.target}.lock",),
    )
