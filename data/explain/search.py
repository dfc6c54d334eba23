"""The messages that hold a text, and what carrying them was billed."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from ..display import one_line, plural
from ..errors import LensError
from ..hermes.home import Profile
from ..hermes.messages import read_messages
from ..hermes.readable import readable
from ..hermes.searching import messages_holding, spellings
from ..hermes.secrets import known_secrets
from ..hermes.store import Store
from ..ledger.itemizing import message_rows
from ..ledger.ledger import Ledger
from ..ledger.measure import Measure, summed
from ..ledger.replays import Replayed
from ..ledger.selecting import Select
from ..ledger.views import MessageRow, Scope
from ..masking import masked_commands

LONGEST_TEXT = 500
MOST_SESSIONS = 1000  # each is replayed
_AROUND, _MASKED_AROUND = 50, 400  # characters on each side


@dataclass
class Match:
    row: MessageRow
    snippet: str = ""


@dataclass
class Search:
    matches: list[Match]  # the costliest first
    found: int  # the messages that hold the text, listed or not
    measure: Measure
    warnings: list[str] = field(default_factory=list)


def search(ledger: Ledger, scope: Scope, text: str, limit: int | None = None) -> Search:
    text = text.encode(errors="replace").decode()
    if not text.strip() or "\0" in text or len(text) > LONGEST_TEXT:
        raise LensError(f"Give a text of 1 to {LONGEST_TEXT} characters to search for.")
    result = Search([], 0, ledger.measure(scope))
    holding = _holding(ledger, scope, text, result.warnings)
    if len(holding) > MOST_SESSIONS:
        result.warnings.append(
            f"{len(holding):,} sessions contain this text. Only the {MOST_SESSIONS:,} most"
            " expensive are listed. A longer text or a shorter window finds fewer."
        )
    keys = list(holding)[:MOST_SESSIONS]
    rows = ledger.ask(
        lambda db: [
            row
            for replayed in ledger.replays_in(db, keys)
            for row in _rows(replayed, scope, holding[replayed.key])
        ]
    )
    rows.sort(key=result.measure.rank, reverse=True)
    result.found, result.matches = len(rows), [Match(row) for row in rows[:limit]]
    for profile in ledger.home.profiles:
        if own := [it for it in result.matches if it.row.session.profile == profile.name]:
            _add_snippets(profile, own, text)
    return result


def _holding(ledger: Ledger, scope: Scope, text: str, warnings: list[str]) -> dict[int, set[int]]:
    """Message ids by the session's key in the ledger, the costliest session first."""
    sessions = ledger.ask(
        lambda db: Select(scope).run(
            db,
            "x.session, n.profile, n.id, n.restored IS NOT NULL",
            "GROUP BY x.session ORDER BY total(x.nano) + total(x.included_nano) DESC,"
            " sum(x.input + x.cache_read + x.cache_write) DESC",
        )
    )
    if archived := sum(is_archived for *_, is_archived in sessions):
        warnings.append(
            f"Hermes has deleted the text of {plural(archived, 'session')} of this window."
        )
    found: dict[str, dict[str, list[int]]] = {}
    for profile in ledger.home.profiles:
        ids = [
            id for _, name, id, is_archived in sessions if name == profile.name and not is_archived
        ]
        try:
            found[profile.name] = messages_holding(profile.store, text, ids) if ids else {}
        except LensError as error:
            if len(ids) == len(sessions) - archived:
                raise
            warnings.append(f"{error} It was not searched.")
    return {key: set(found[name][id]) for key, name, id, _ in sessions if id in found.get(name, ())}


def _rows(replayed: Replayed, scope: Scope, ids: set[int]) -> list[MessageRow]:
    """One row a message, although its parts can stand in several categories."""
    own = [row for row in message_rows(replayed, scope) if row.message in ids]
    rows = []
    for _, group in groupby(own, lambda row: row.message):
        parts = list(group)
        largest, whole = max(parts, key=lambda row: row.tokens), summed(parts)
        figures = {name: getattr(whole, name) for name in _SUMMED}
        rows.append(replace(largest, **figures) if len(parts) > 1 else largest)
    return rows


_SUMMED = (
    *("input", "cache_read", "cache_write", "usd"),
    *("unpriced_tokens", "included_tokens", "included_usd"),
)


def _add_snippets(profile: Profile, matches: list[Match], text: str) -> None:
    pattern, secrets = (
        re.compile("|".join(map(re.escape, spellings(text))), re.I),
        known_secrets(profile),
    )
    by_id = {match.row.message or 0: match for match in matches}
    with Store(profile.store) as store:
        for message in read_messages(store.messages(sorted(by_id)), []):
            words = readable(
                message, message.chars + sum(len(c.sent) for c in message.calls) + 999
            )[0]
            by_id[message.id].snippet = _snippet(words, pattern, secrets)


def _snippet(words: str, pattern: re.Pattern[str], secrets: set[str]) -> str:
    """A secret is recognised by what stands around it, so more is masked than is shown."""
    at = found.start() if (found := pattern.search(words)) else 0
    start = max(0, at - _MASKED_AROUND)
    near = masked_commands(words[start : at + LONGEST_TEXT + _MASKED_AROUND], secrets)
    found = pattern.search(near)
    if not found:  # it was a part of a secret, or of what is not shown
        return one_line(masked_commands(words[:_MASKED_AROUND], secrets)[: 2 * _AROUND])
    first, last = max(0, found.start() - _AROUND // 2), found.end() + _AROUND
    opening, ending = "…" if first or start else "", "…" if last < len(near) else ""
    return f"{opening}{one_line(near[first:last])}{ending}"
