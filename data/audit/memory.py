"""Duplicates, contradictions, stale and verbose entries, and files that have drifted."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

from ..hermes.memory import MemoryFile
from ..words import CJK
from .item import AuditItem, quoted
from .sentences import Statement, contradicts, repeats, statements, weight
from .staleness import is_protected, why_stale

MOST_STATEMENTS = 500  # ten times what fits in the two files
_MOST_PAIRS = 200
_VERBOSE = 350  # characters in one paragraph
_WIDE = re.compile(f"[{CJK}]")


class MemoryEntry(NamedTuple):
    target: str
    text: str


@dataclass(frozen=True, kw_only=True)
class MemoryItem(AuditItem):
    places: tuple[MemoryEntry, ...] = ()
    # What could stand in place of the entries. None leaves that to the user.
    proposal: tuple[str, ...] | None = None
    exact: bool = False  # identical entries of one file: removing the copies needs no judgement


class _Said(NamedTuple):
    entry: MemoryEntry
    statement: Statement
    alone: bool  # it is all that its entry says


def audit_memory(
    files: Sequence[MemoryFile], job_ids: Collection[str], warnings: list[str]
) -> list[MemoryItem]:
    """The faults in one profile's files."""
    if not files:
        return []
    profile = files[0].profile.name
    counts = Counter(MemoryEntry(file.target, text) for file in files for text in file.entries)
    items = [_drift(file) for file in files if file.drift]
    for entry, count in counts.items():
        if count > 1:
            why = f"{quoted(entry.text)} is there {count} times, word for word"
            items.append(_item("duplicate", profile, [entry] * count, why, (entry.text,), True))
    said = list(islice(_said(counts), MOST_STATEMENTS + 1))
    if len(said) > MOST_STATEMENTS:
        warnings.append(
            f"In the memory of {profile}, only {MOST_STATEMENTS} sentences are compared."
        )
    items += _pairs(profile, said[:MOST_STATEMENTS])
    for entry in counts:
        items += _stale(profile, entry, job_ids) or _verbose(profile, entry)
    return items


def _item(
    kind: str,
    profile: str,
    entries: Sequence[MemoryEntry],
    why: str,
    proposal: tuple[str, ...] | None = None,
    exact: bool = False,
) -> MemoryItem:
    return MemoryItem(
        kind=kind,
        profile=profile,
        target=entries[0].target,
        why=why,
        entries=tuple(entry.text for entry in entries),
        places=tuple(entries),
        proposal=proposal,
        exact=exact,
    )


def _drift(file: MemoryFile) -> MemoryItem:
    """The proposal splits an overlong or only entry at its paragraphs, and loses no word."""
    parts: list[str] = []
    for entry in file.entries:
        whole = len(entry) <= file.limit and len(file.entries) > 1
        for paragraph in [entry] if whole else re.split(r"\n[ \t]*\n", entry):
            parts += [paragraph] if len(paragraph) <= file.limit else paragraph.splitlines()
    return MemoryItem(
        kind="drift",
        profile=file.profile.name,
        target=file.target,
        why=file.drift or "",
        places=tuple(MemoryEntry(file.target, text) for text in file.entries),
        proposal=tuple(filter(None, map(str.strip, parts))) if file.readable else None,
    )


def _said(entries: Collection[MemoryEntry]) -> Iterator[_Said]:
    for entry in entries:
        own = list(islice(statements(entry.text), MOST_STATEMENTS + 1))
        yield from (
            _Said(entry, s, len(own) == 1 and len(entry.text) <= len(s.text) + 2) for s in own
        )


def _pairs(profile: str, said: list[_Said]) -> Iterator[MemoryItem]:
    found: dict[tuple[str, MemoryEntry, MemoryEntry], MemoryItem] = {}
    for a, b in combinations(said, 2):
        one, other = a.statement, b.statement
        if not (one.heading and other.heading):  # a heading tells apart only from another
            one, other = one.bare, other.bare
        if one.content.isdisjoint(other.content) or not _stand_alone(a, b):
            continue
        entries = list(dict.fromkeys((a.entry, b.entry)))
        if repeats(one, other):
            why = f"{quoted(other.text)} repeats {quoted(one.text)}"
            item = _item("duplicate", profile, entries, why, _merged(a, b))
        elif contradicts(one, other) and not (why_stale(one.text) or why_stale(other.text)):
            item = _item(
                "contradiction",
                profile,
                entries,
                f"{quoted(one.text)} against {quoted(other.text)}",
            )
        else:
            continue
        found.setdefault((item.kind, a.entry, b.entry), item)
        if len(found) == _MOST_PAIRS:
            break
    return iter(found.values())


def _stand_alone(a: _Said, b: _Said) -> bool:
    """A short sentence inside an entry may take its subject from its neighbours."""
    if a.alone and b.alone:
        return True
    shared = weight(a.statement.content & b.statement.content)
    leaning = a.statement.follows and b.statement.follows and a.entry != b.entry
    return shared >= (5 if leaning else 3 if a.statement.follows or b.statement.follows else 2)


def _merged(a: _Said, b: _Said) -> tuple[str, ...] | None:
    """Both entries without the sentence that says less, so that no fact is lost."""
    kept, cut = sorted((a, b), key=lambda s: (-len(s.statement.bare.content), s.alone))
    if cut.alone:
        return (kept.entry.text,)
    start, found, end = cut.entry.text.rpartition(cut.statement.text)
    if not found or cut.entry.target != kept.entry.target:
        return None
    line_start = start[start.rfind("\n") + 1 :]
    if not any(map(str.isalnum, line_start)) and not end.partition("\n")[0].strip():
        start, end = start.removesuffix(line_start), end.partition("\n")[2]
    rest = (start + end.lstrip(" ")).strip()
    return (
        (rest,) if a.entry == b.entry else tuple(rest if s is cut else s.entry.text for s in (a, b))
    )


def _stale(profile: str, entry: MemoryEntry, job_ids: Collection[str]) -> list[MemoryItem]:
    lines = entry.text.split("\n")
    # A line under a heading such as "Household:" is protected by it.
    stale, heading = {}, ""
    for line in lines[:MOST_STATEMENTS]:
        if line.startswith("#") or line.rstrip().endswith(":"):
            heading = line
        elif (why := why_stale(line)) and not is_protected(f"{heading} {line}", job_ids):
            stale[line] = why
    if not stale:
        return []
    line, why = next(iter(stale.items()))
    left = (_without_stale(line) if line in stale else line for line in lines)
    rest = "\n".join(line for line in left if line is not None).strip()
    return [_item("stale", profile, [entry], f"{quoted(line)} is {why}", (rest,) if rest else ())]


def _without_stale(line: str) -> str | None:
    sound = [s.text for s in statements(line) if not why_stale(s.text)]
    return " ".join(sound) or None


def _verbose(profile: str, entry: MemoryEntry) -> list[MemoryItem]:
    paragraph = max(entry.text.split("\n"), key=len)
    if len(paragraph) + 1.5 * len(_WIDE.findall(paragraph)) < _VERBOSE:
        return []
    why = f"{quoted(paragraph)} takes {len(paragraph):,} characters, and is sent with every call"
    return [_item("verbose", profile, [entry], why)]
