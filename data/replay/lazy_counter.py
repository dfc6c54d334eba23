"""Exact counts that do not wait for the whole vocabulary, which takes half a second to load.

One new turn needs a few thousand of its 200,000 entries, and looks them up in an index.
"""

import sqlite3
import unicodedata
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from itertools import pairwise
from math import inf
from pathlib import Path

from .. import paths
from ..files import write_atomic
from . import vocabulary

# In characters. Past any of these, tiktoken is quicker.
_MOST_TEXT, _MOST_LOOKED_UP, _LONGEST_WORD = 1_000_000, 40_000, 200


def index_file() -> Path:
    return paths.cache_dir() / "o200k_base.db"


def write_index(path: Path) -> None:
    """Of the vocabulary at `path`, unless there is one. Counting works without it."""
    if index_file().exists():
        return
    with suppress(OSError), closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE entry (token BLOB PRIMARY KEY, rank INTEGER) WITHOUT ROWID")
        with db:
            db.executemany("INSERT INTO entry VALUES (?, ?)", vocabulary.read_ranks(path).items())
        write_atomic(index_file(), db.serialize())


class LazyCounter:
    """Gives tiktoken's counts: from the index while the words are few, and then from tiktoken."""

    def __init__(self, path: Path, for_samples: bool) -> None:
        self._path, self._for_samples = path, for_samples
        self._count_all: Callable[[bytes], int] | None = None
        self._tokens_in: dict[str, int] = {}  # by word
        self._ranks: dict[bytes, float] = {}
        self._counted = self._looked_up = 0

    def __call__(self, data: bytes) -> int:
        if self._count_all:
            return self._count_all(data)
        self._counted += len(data)
        count = self._count_by_index(data) if self._counted <= _MOST_TEXT else None
        return self.load_all()(data) if count is None else count

    def load_all(self) -> Callable[[bytes], int]:
        self._count_all = vocabulary.exact_counter(self._path, self._for_samples)
        return self._count_all

    def _count_by_index(self, data: bytes) -> int | None:
        if not self._tokens_in and not index_file().exists():
            return None
        import regex  # type: ignore[import-untyped]

        split = regex.compile(vocabulary.word_rule(self._for_samples)).findall
        words = [word for piece in vocabulary.pieces(data) for word in split(piece)]
        if (new := set(words).difference(self._tokens_in)) and not self._look_up(new):
            return None
        return sum(map(self._tokens_in.__getitem__, words))

    def _look_up(self, words: set[str]) -> bool:
        """False if these are left to tiktoken."""
        self._looked_up += sum(map(len, words))
        if self._looked_up > _MOST_LOOKED_UP or not all(map(_is_usual, words)):
            return False
        address = f"{index_file().absolute().as_uri()}?immutable=1&mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True)) as index:
                for word in words:
                    self._tokens_in[word] = self._merged_length(word.encode(), index)
        except sqlite3.Error:
            with suppress(OSError):
                index_file().unlink()  # the next refresh writes it again
            return False
        return True

    def _merged_length(self, word: bytes, index: sqlite3.Connection) -> int:
        """Byte pair encoding: join the neighbours that make the earliest entry, while any do."""
        if self._rank(word, index) < inf:
            return 1
        parts = [bytes([byte]) for byte in word]
        while len(parts) > 1:
            ranks = [self._rank(left + right, index) for left, right in pairwise(parts)]
            if min(ranks) == inf:
                break
            at = ranks.index(min(ranks))
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return len(parts)

    def _rank(self, token: bytes, index: sqlite3.Connection) -> float:
        if token not in self._ranks:
            row = index.execute("SELECT rank FROM entry WHERE token = ?", [token]).fetchone()
            self._ranks[token] = row[0] if row else inf
        return self._ranks[token]


@cache
def lazy_counter(path: Path, for_samples: bool) -> LazyCounter:
    return LazyCounter(path, for_samples)


def _is_usual(word: str) -> bool:
    """Our rule for words and tiktoken's may differ on a character that is new to Unicode."""
    if len(word) > _LONGEST_WORD:
        return False
    return word.isascii() or all(unicodedata.category(char) != "Cn" for char in word)
