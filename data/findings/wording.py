"""Phrases that several detectors share."""

from collections.abc import Iterable, Sequence

from ..display import plural
from .book import Book, Stake

KEEP_THE_RULE = "Paste the prompt into a Hermes chat. To make it last, add it to SOUL.md."


def in_sessions(book: Book, stakes: Iterable[Stake]) -> str:
    number = len({stake.sheet.ref for stake in stakes})
    return "In this session" if book.single else f"In {plural(number, 'session')}"


def listed(names: Sequence[str], most: int) -> str:
    """`a, b and 3 more`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else [*names]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def set_keys(settings: Sequence[str]) -> list[str]:
    pairs = [f"`{key}: {value}`" for key, _, value in (s.partition("=") for s in settings)]
    return [f"In config.yaml, set {listed(pairs, len(pairs))}."] if pairs else []
