"""Token counts: exact with the vocabulary, else estimated from the kinds of bytes in a text."""

from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from math import floor
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from .lazy_counter import lazy_counter
from .rules import Rule

Count = Callable[[bytes], int]

IMAGE_TOKENS = 1500  # about what providers bill for a screenshot
MESSAGE_TOKENS = 4  # the role and delimiters around each message


def _kind(byte: int) -> str:
    if byte >= 0x80:  # in UTF-8, the first byte tells a character's length
        return "3" if byte >= 0xE0 else "2" if byte >= 0xC0 else "_"
    char = chr(byte)
    if char.isalnum():
        return "a" if char.islower() else "A" if char.isupper() else "0"
    return " " if char in " \t" else "n" if char in "\r\n" else "."


_KINDS = "".join(map(_kind, range(256))).encode()
# Tokens per kind of byte and per pair of kinds: a least-squares fit to o200k_base (docs/method.md).
_WEIGHTS = {
    **{b"a": 0.14, b"A": 0.27, b"0": 1.53, b" ": 0.41, b".": 0.54, b"n": 0.81, b"2": 0.21},
    **{b"3": 0.74, b"  ": -0.67, b"..": -0.29, b"00": -2.21, b".a": 0.51, b"a0": 1.24},
}.items()

_WHOLE_UP_TO = 200_000  # bytes; of a longer text even a small store counts only windows
_WINDOW = 200
# The bytes from one sample to the next grow more slowly than the volume so far, so that no one
# window decides a long session.
_LEAST_STEP, _STEP, _STEP_POWER = 8000, 40, 0.7


def estimate(text: bytes) -> int:
    count = text.translate(_KINDS).count
    return round(sum([count(kinds) * weight for kinds, weight in _WEIGHTS]))


class Counting(NamedTuple):
    """How a store's texts are counted. The same texts always get the same counts."""

    vocabulary: Path | None = None
    sampled: bool = False
    rules: tuple[Rule, ...] = ()


class _Seen(Struct, gc=False):
    """The bytes of one kind of text: so far, at its last sample, and at its next."""

    volume: int = 0
    sampled: int = 0
    due: int = 0
    density: float = 0


class Counter:
    """Counts the texts of one session."""

    def __init__(self, counting: Counting) -> None:
        path, self._sampled = counting.vocabulary, counting.sampled
        self._count = lazy_counter(path, self._sampled) if path else estimate
        self._kinds: dict[Hashable, _Seen] = {}

    def fixed(self, text: bytes) -> int:
        """A text that many sessions share, in whole or in large part."""
        if len(text) > _WHOLE_UP_TO:
            return self.message(text, None)
        return sum(map(_remembering(self._count), text.split(b"\n\n#")))

    def message(self, text: bytes, kind: Hashable) -> int:
        """In a large store, a kind of text is sampled ever more seldom as its volume grows."""
        size, seen = len(text), self._kinds.get(kind)
        if seen is not None:
            seen.volume = volume = seen.volume + size
            if volume < seen.due:
                return floor(size * seen.density + 0.5)
        elif self._sampled and size:
            seen = self._kinds[kind] = _Seen(volume := size)
        else:
            return self._count(text) if size <= _WHOLE_UP_TO else round(size * self._density(text))
        density = self._density(text)
        # A sample stands for the bytes since the last one, but never outweighs the others.
        weight = min(0.5, 1 - seen.sampled / volume) if seen.sampled else 1
        seen.density += (density - seen.density) * weight
        seen.sampled, seen.due = volume, volume + _LEAST_STEP + round(_STEP * volume**_STEP_POWER)
        return round(size * density)

    def _density(self, text: bytes) -> float:
        """Tokens per byte, in windows spread evenly over the text."""
        if len(text) <= _WINDOW:
            return self._count(text) / len(text)
        windows = min(32, 1 + len(text) // (60 * _WINDOW))
        step = len(text) // windows
        starts = range((step - _WINDOW) // 2, step * windows, step)
        sample = b"".join([text[at : at + _WINDOW] for at in starts])
        return self._count(sample) / (windows * _WINDOW)


@cache
def _remembering(count: Count) -> Count:
    return lru_cache(512)(count)
