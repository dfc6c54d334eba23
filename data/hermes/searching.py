"""Which stored messages hold a text. It is literal, and letter case does not matter.

Hermes's trigram index answers for the rows that it has. It cannot find fewer than three
characters, and newer Hermes leaves tool results and cron runs out of it, so those are scanned.
Its word index is of no use here: it misses a part of a word, and so most Chinese.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path

from .connection import columns, connect, explain

_INDEX = "messages_fts_trigram"
_SEARCHED = ("content", "tool_calls")
_ROWS_A_READ = 5000  # in DELETE mode a read blocks Hermes's writes
_READERS = 2


def messages_holding(store: Path, text: str, sessions: Sequence[str]) -> dict[str, list[int]]:
    """The ids of those messages, by session. Only these sessions are searched."""
    try:
        with closing(connect(store)) as db:
            present = columns(db, "messages")
            searched = [name for name in _SEARCHED if name in present]
            if not searched or "session_id" not in present:
                return {}
            ids = _candidates(db, spellings(text), sessions)
        pages = [ids[at : at + _ROWS_A_READ] for at in range(0, len(ids), _ROWS_A_READ)]
        shares = [pages[reader::_READERS] for reader in range(_READERS)]
        with ThreadPoolExecutor(_READERS) as pool:  # SQLite works without the GIL
            rows = list(chain(*pool.map(partial(_scan, store, searched, spellings(text)), shares)))
    except sqlite3.Error as error:
        raise explain(store, error) from error
    found: dict[str, list[int]] = {}
    for id, session in sorted(rows):
        found.setdefault(session, []).append(id)
    return found


def spellings(text: str) -> list[str]:
    """As it may be stored: tool results are JSON, and a tool call's arguments are JSON in JSON."""
    # LIKE ignores the case of ASCII letters alone.
    cases = [text] if text.isascii() else [text, text.lower(), text.upper(), text.capitalize()]
    found = list(cases)
    for _ in range(2):
        cases = [
            json.dumps(case, ensure_ascii=is_ascii)[1:-1]
            for case in cases
            for is_ascii in (False, True)
        ]
        found += cases
    return list(dict.fromkeys(found))


def _candidates(db: sqlite3.Connection, texts: list[str], sessions: Sequence[str]) -> list[int]:
    """The rows that the index names, and those that it lacks."""
    find = (
        "SELECT json_group_array(rowid) FROM messages"
        " WHERE session_id IN (SELECT value FROM json_each(?))"
    )
    ids = set[int]()
    for page in _pages(sessions):
        ids.update(json.loads(db.execute(find, [json.dumps(page)]).fetchone()[0]))
    if min(map(len, texts)) >= 3:
        # There may be no index, or this SQLite may lack its tokenizer.
        with suppress(sqlite3.OperationalError):
            phrases = " OR ".join('"{}"'.format(text.replace('"', '""')) for text in texts)
            named = _ids(db, f"{_INDEX} WHERE {_INDEX} MATCH ?", phrases)
            ids -= _ids(db, f"{_INDEX}_docsize") - named
    return sorted(ids)


def _pages(sessions: Sequence[str]) -> Iterator[Sequence[str]]:
    return (sessions[at : at + 2000] for at in range(0, len(sessions), 2000))


def _ids(db: sqlite3.Connection, rows: str, *values: str) -> set[int]:
    return set(
        json.loads(db.execute(f"SELECT json_group_array(rowid) FROM {rows}", values).fetchone()[0])
    )


def _scan(
    store: Path, searched: list[str], texts: list[str], pages: list[list[int]]
) -> list[tuple[int, str]]:
    patterns = [f"%{_escaped(text)}%" for text in texts]
    # A message with images begins with a NUL, at which LIKE would stop.
    cells = [
        f"iif({name} < char(1), CAST(substr(CAST({name} AS BLOB), 2) AS TEXT), {name})"
        for name in searched
    ]
    tests = [f"{cell} LIKE ?{n + 3} ESCAPE '\\'" for cell in cells for n in range(len(patterns))]
    holds = " OR ".join(tests)
    found: list[tuple[int, str]] = []
    with closing(connect(store)) as db:
        for page in pages:
            values: tuple[object, object]
            if page[-1] - page[0] < 2 * len(page):  # reading on is quicker than seeking each
                rows, values = "rowid BETWEEN ?1 AND ?2", (page[0], page[-1])
            else:
                rows, values = "rowid IN (SELECT value FROM json_each(?1))", (json.dumps(page), 0)
            find = f"SELECT rowid, session_id FROM messages WHERE {rows} AND ({holds})"
            wanted = set(page)
            found += (row for row in db.execute(find, (*values, *patterns)) if row[0] in wanted)
    return found


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
