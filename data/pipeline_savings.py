"""What the pipeline client has saved, totalled over every process that used it."""

import sqlite3
from contextlib import closing
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Self

from . import paths
from .display import count, plural

FORMAT = 1


@dataclass(frozen=True)
class Savings:
    requests: int = 0  # chat completions that were answered
    cache_hits: int = 0
    cache_tokens: int = 0  # what the provider had billed for the answers that were served again
    rewrite_tokens: int = 0  # taken out of the requests that were sent
    estimated_tokens: int = 0  # the part of `tokens` that was counted without the tokenizer
    faults: int = 0  # steps of ours that failed and were skipped

    @property
    def tokens(self) -> int:
        return self.cache_tokens + self.rewrite_tokens

    def __add__(self, other: Self) -> "Savings":
        return Savings(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        faults = f" and {plural(self.faults, 'fault')}" if self.faults else ""
        return (
            f"{count(self.tokens, self.estimated_tokens > 0)} tokens saved in"
            f" {plural(self.requests, 'request')}, with {plural(self.cache_hits, 'cache hit')}"
            f"{faults}"
        )


def _path() -> Path:
    return paths.data_dir() / "pipeline-savings.db"


def add_savings(savings: Savings) -> None:
    _path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(_path())) as db, db:
        if db.execute("PRAGMA user_version").fetchone() == (0,):
            db.execute("CREATE TABLE IF NOT EXISTS totals (name TEXT PRIMARY KEY, amount INTEGER)")
            db.execute(f"PRAGMA user_version = {FORMAT}")
        db.executemany(
            "INSERT INTO totals VALUES (?, ?)"
            " ON CONFLICT (name) DO UPDATE SET amount = amount + excluded.amount",
            vars(savings).items(),
        )


def total_savings(warnings: list[str]) -> Savings | None:
    """None where the client has never been used."""
    if not _path().exists():
        return None
    try:
        with closing(sqlite3.connect(_path())) as db:
            totals = dict(db.execute("SELECT name, CAST(amount AS INTEGER) FROM totals"))
    except sqlite3.Error as error:
        warnings.append(f"Cannot read {_path()}: {error}. Remove it to count anew.")
        return None
    return Savings(*(totals.get(field.name) or 0 for field in fields(Savings)))
