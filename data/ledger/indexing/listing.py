"""The ledger's list prices. A list that changes prices the calls from then on, and no others."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from ... import clock
from ...archive.archive import Archive
from ...archive.listing import Listing, Step
from ...display import plain
from ...hermes.home import PRICE_FILES
from ...hermes.providers import route_key
from ...replay.price_lists import PriceLists, bundled_edition
from ...settings import Settings
from ..database import recall, remember
from ..replays import LISTINGS, PRICE_FOLDERS, ROUTES, known_listings, of_home
from .archiving import warned


def take_up_prices(
    db: sqlite3.Connection, archive: Archive, settings: Settings, warnings: list[str], home: str
) -> None:
    """It reads a list only when one of them has changed."""
    # The ledger keeps no base URL, which may hold a key.
    routes = {route_key(name): payment for name, payment in settings.routes.items()}
    if routes != recall(db, ROUTES, dict[str, str], {}):
        remember(db, ROUTES, routes)
        _price_all_again(db)
    folders = archive.home.price_folders
    if recall(db, of_home("price edition", home), str, "") != (edition := _edition(folders)):
        before, now = known_listings(db, home), clock.now()
        lists = PriceLists(folders, dict(before))
        with warned(warnings):
            lists.known |= archive.listings()
        lists.update(now)
        if any(_past(it, now) != _past(lists.known[key], now) for key, it in before.items()):
            _price_all_again(db)
        remember_listings(db, lists.known, home)
        remember(db, of_home(PRICE_FOLDERS, home), [os.fsencode(folder) for folder in folders])
        remember(db, of_home("price faults", home), list(map(plain, lists.caches.faults())))
        remember(db, of_home("price edition", home), edition)
    warnings += recall(db, of_home("price faults", home), list[str], [])


def remember_listings(db: sqlite3.Connection, listings: dict[str, Listing], home: str) -> None:
    known = known_listings(db, home) | listings
    remember(db, of_home(LISTINGS, home), known)
    # A what-if needs each model's window, and should not wait for the price list to load.
    windows = {key.partition(" ")[2]: it.window for key, it in sorted(known.items())}
    remember(db, "list windows", recall(db, "list windows", dict[str, int | None], {}) | windows)


def archive_listings(
    db: sqlite3.Connection, archive: Archive, warnings: list[str], home: str
) -> None:
    if known := known_listings(db, home):
        with warned(warnings):
            kept = archive.listings()
            if changed := {key: it for key, it in known.items() if kept.get(key) != it}:
                archive.save_listings(changed)


def _price_all_again(db: sqlite3.Connection) -> None:
    """The facts of every session rest on this value."""
    remember(db, "price list", str(time.time_ns()))


def _edition(folders: list[Path]) -> str:
    seen: list[object] = [bundled_edition(), folders]
    for path in (folder / name for folder in folders for name in PRICE_FILES):
        with suppress(OSError):
            status = path.stat()
            seen.append((path, status.st_size, status.st_mtime_ns, status.st_mode))
    return ascii(seen)


def _past(listing: Listing, now: float) -> list[Step]:
    return [step for step in listing.history if step.since < now]
